"""The runs that noisect drew, which alone can decide. They may be answered days later."""

from typing import Any, NamedTuple, Self

from noisect.errors import InputError


class Draw(NamedTuple):
    """A search's note on a run, with commits in place of positions. Stored as a list."""

    commit: str
    purpose: str
    tails: str
    heads: str
    number: int  # in the order of drawing
    chance: float

    def as_word(self) -> str:
        """For a log, whose line names the commit."""
        return ":".join(map(str, self[1:]))

    @classmethod
    def of_word(cls, commit: str, word: str) -> Self:
        try:
            purpose, tails, heads, number, chance = word.split(":")
            draw = cls(commit, purpose, tails, heads, int(number), float(chance))
        except ValueError:
            draw = None
        if draw is None or not draw.is_possible():
            raise InputError(
                f"--drawn {word[:60]} is not what `git noisect log` writes for this commit. "
                "Leave it out: the run then only steers the search."
            )
        return draw

    @classmethod
    def of_key(cls, key: Any) -> Self | None:
        """A journal's key is a commit, or a draw."""
        return cls(*key) if isinstance(key, list) else None

    def is_possible(self) -> bool:
        chances = {self.tails: 1 - self.chance, self.heads: self.chance}
        in_range = 0 < self.chance < 1 or (self.purpose == "clear" and self.chance in (0, 1))
        known = self.purpose in ("name", "clear", "ends")
        return known and in_range and chances.get(self.commit, 0) > 0
