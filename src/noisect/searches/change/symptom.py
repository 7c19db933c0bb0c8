"""Which failures are the one that the user came for? Those that the bad end shows."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

_MOST_DESCRIBED = 20
_PARTS = (("test", "kind", "words"), ("test", "kind"), ("kind",))  # the finest first
_REPEATS = 2  # Parts that come back less often than this, on average, vary from run to run.


class Way(NamedTuple):
    """One way to fail. A part that the output does not give is empty."""

    test: str
    kind: str  # an exception, a signal or a timeout
    words: str  # the message, without what varies

    def __str__(self) -> str:
        return ": ".join(filter(None, self))


@dataclass(frozen=True)
class Failure:
    """An answer that stands for True, and says how the run failed."""

    ways: tuple[Way, ...]


def with_ways(answer: Any, ways: tuple[Way, ...]) -> Any:
    """What to tell a search: the answer, or a Failure if it is known how the run failed."""
    return Failure(ways) if ways and answer is True else answer


def describe(ways: Iterable[Way]) -> list[str]:
    """The first few ways in words, less any of which nothing is known."""
    return list(dict.fromkeys(filter(None, map(str, ways))))[:_MOST_DESCRIBED]


class Keys(NamedTuple):
    """The ways that count, with only the `parts` that tell ways apart. With none, all do."""

    parts: tuple[str, ...] = ()
    ways: frozenset[Way] = frozenset()

    def match(self, failure: Failure) -> bool:
        return not self.ways or any(_only(self.parts, way) in self.ways for way in failure.ways)


class Symptom:
    """Until the bad end has failed, every failure counts.

    Ways are told apart by as many of their parts as have been seen to repeat at the bad end.
    """

    def __init__(self) -> None:
        self._at_bad_end: Counter[Way] = Counter()
        self._formerly: set[Way] = set()  # how it read earlier in the history
        self.keys = Keys()

    @property
    def ways(self) -> list[Way]:
        """The commonest first. Words are left out if they vary."""
        seen = [way for way, _ in self._at_bad_end.most_common()]
        wordings = Counter(way[:2] for way in seen)
        steady = "words" in self.keys.parts
        shown = [
            way if steady or wordings[way[:2]] == 1 else way._replace(words="") for way in seen
        ]
        return shown + sorted(self._formerly)

    def shows(self, failure: Failure) -> bool:
        return self.keys.match(failure)

    def learn(self, failure: Failure) -> bool:
        """Take in a failure of the bad end, and say whether that changes what counts."""
        self._at_bad_end.update(failure.ways)
        return self._update()

    def is_akin(self, way: Way) -> bool:
        """Whether it is the symptom but for one part, as after a renaming or a rewording."""
        known = (*self._at_bad_end, *self._formerly)
        return any(sum(a != b for a, b in zip(way, other, strict=True)) <= 1 for other in known)

    def adopt(self, ways: Iterable[Way]) -> None:
        """Count these too. Words that have changed once are not trusted again."""
        self._formerly.update(ways)
        self._update()

    def _update(self) -> bool:
        before, known = self.keys, (*self._at_bad_end, *self._formerly)
        parts = next(filter(self._repeats, _PARTS[bool(self._formerly) :]), ())
        self.keys = Keys(parts, frozenset(_only(parts, way) for way in known))
        return self.keys.ways != before.ways

    def _repeats(self, parts: tuple[str, ...]) -> bool:
        """A name and an exception are trusted after one failure, and words after two."""
        kinds = len({_only(parts, way) for way in self._at_bad_end})
        return self._at_bad_end.total() >= _REPEATS * kinds or (kinds == 1 and "words" not in parts)


def _only(parts: tuple[str, ...], way: Way) -> Way:
    return Way(
        *(text if part in parts else "" for part, text in zip(Way._fields, way, strict=True))
    )
