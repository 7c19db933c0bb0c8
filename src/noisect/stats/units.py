"""Units of time, size and rate, as programs and people write them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal["count", "time", "size", "percent"]


class Unit(NamedTuple):
    """One of it is `factor` things, seconds or bytes, or for a rate so many a second."""

    name: str = ""
    kind: Kind = "count"
    factor: float = 1
    is_rate: bool = False
    of_mishaps: bool = False  # such as errors

    @property
    def worse(self) -> Literal["higher", "lower"]:
        """Which readings are usually the bad ones."""
        return "lower" if self.is_rate and not self.of_mishaps else "higher"

    def about(self, label: str) -> "Unit":
        """The unit of a number with this label."""
        return self._replace(of_mishaps=True) if self.is_rate and _MISHAP.search(label) else self

    def is_like(self, other: "Unit") -> bool:
        return (self.kind, self.is_rate) == (other.kind, other.is_rate)

    def convert(self, value: float, to: "Unit") -> float:
        return value if self.factor == to.factor else value * self.factor / to.factor

    def under(self, label: "Unit") -> "Unit":
        """What it means after a label, which makes a rate of `IOPS=18k` or `Transfer/sec: 3MB`."""
        if self.is_rate or self.kind not in ("count", "size") or label[1:4] != _PER_SECOND:
            return self
        name = f"{self.name}/s" if self.kind == "size" else f"{self.name} {label.name}"
        return self._replace(name=name, is_rate=True).about(label.name)

    @property
    def suffix(self) -> str:
        """What follows a number."""
        return f" {self.name}" if self.name else ""


_MISHAP = re.compile(r"(?<![a-z])(err|fail|fault|timeout|retr[iy]|drop|miss)", re.IGNORECASE)
_PER_SECOND = ("count", 1, True)
NO_UNIT = Unit()
SECONDS = Unit("s", "time")

_SECONDS = {
    name: seconds
    for names, seconds in [
        ("ps", 1e-12),
        ("ns nsec nsecs nanos nanosecond nanoseconds", 1e-9),
        ("us μs usec usecs μsec micros microsecond microseconds", 1e-6),
        ("ms msec msecs millis millisecond milliseconds", 1e-3),
        ("s sec secs second seconds", 1),
        ("min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("day days", 86400),
    ]
    for name in names.split()
}
_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4, "p": 5}
_SIZE = re.compile(r"(?:([kmgtp])(i)?)?(b|bytes?|bits?)", re.IGNORECASE)
# A prefix is taken off only before these words, or `Messages/s` would be a million of something.
_COUNT = re.compile(r"([kKMGT])(i)?(?: .*|ops?|elem|items?|req|rows|it|H|FLOPS?)?")
_PER = re.compile(r"((?:[kKMG] )?[^\W\d_]*?|#)(?: ?/ ?|(?:^|[ _])per[ _])([^\W\d]+)", re.IGNORECASE)
_SHORT_RATE = re.compile(r"(?i:([kmgt]?i?b)ps|[rqtf]ps)|([kKMG]? ?)(?:(?i:iops)|Hz)")

# As in 1h2m, 0m1.5s, 1 min 30 sec, and 2 minutes and 5 seconds.
_PART, _AND = r"(\d+(?:\.\d+)?) ?", r",?(?: and)? ?"
_H, _M, _S = r"h(?:ours?|rs?)?", r"m(?:in(?:ute)?s?)?", r"s(?:ec(?:ond)?s?)?"
COMPOUND_TIME = (
    rf"(?=\d+ ?(?:{_H}|{_M}){_AND}\d+(?:\.\d+)? ?(?:{_M}|{_S})(?![a-z]))"
    rf"(?:{_PART}{_H}{_AND})?(?:{_PART}{_M})?(?:{_AND}{_PART}{_S})?\b"
)
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)")
_COMPOUND_TIME = re.compile(COMPOUND_TIME)

_BRACKETED = re.compile(r"(?<!\w(?=\(s\)))[(\[]\s*(?:\w+ in |in )?([^()\[\]]{1,24}?)\s*[)\]]")
_LONGEST_LABEL = 80  # Only its end names a unit.
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_LAST_RATE = re.compile(r"(?:[^\W_]+|#)?(?:/|[ _]per[ _])[^\W_]+$", re.IGNORECASE)
_LAST_WORD = re.compile(r"[^\W_]+$")
# At the end of a label these are other words: a minimum, or a letter that tells two apart.
_NOT_IN_LABELS = re.compile(r"min|day|ps|[^s]|it|Mi|Ki|Gi|Ti")


@lru_cache(maxsize=1024)
def unit_named(name: str) -> Unit | None:
    """The unit that the whole of `name` spells, such as ms, KiB, ns/op or req/s."""
    if short := _SHORT_RATE.fullmatch(name):
        return _rate(name, short[1] or short[2] or "", 1)
    if not (parts := _PER.fullmatch(name)):
        return _amount(name, name)
    amount, seconds = _amount(name, parts[1]), _SECONDS.get(parts[2].casefold())
    if seconds is None or (amount and amount.kind == "time"):
        return amount if amount and amount.kind != "count" else None  # a time or size for each
    return _rate(name, parts[1], seconds)


def compound_seconds(text: str) -> float | None:
    if not (parts := _COMPOUND_TIME.fullmatch(text)):
        return None
    hours, minutes, seconds = (float(part or 0) for part in parts.groups())
    return 3600 * hours + 60 * minutes + seconds


def clock_seconds(text: str) -> float | None:
    """As a stopwatch shows them. 1:30 is not taken, since it may be hours or minutes."""
    if not (parts := _CLOCK.fullmatch(text)) or not (parts[2] or "." in text):
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in parts.groups())
    return 86400 * days + 3600 * hours + 60 * minutes + seconds


def bracketed_units(text: str) -> list[tuple[int, Unit]]:
    """Each unit in brackets, as in `clat (usec)` or `Name (time in ms)`, with where it starts."""
    found = ((match.start(), unit_named(match[1])) for match in _BRACKETED.finditer(text))
    return [(start, unit) for start, unit in found if unit and unit.name != "min"]


def unit_in_label(label: str) -> Unit | None:
    """The unit in a heading or a key, such as `Latency (ms)`, `mean_ns` or `Requests/sec`."""
    if bracketed := bracketed_units(label):
        return bracketed[-1][1]
    label = _WORD_START.sub("_", label[-_LONGEST_LABEL:]).rstrip()
    if (rate := _LAST_RATE.search(label)) and (unit := unit_named(rate[0].replace("_", " "))):
        return unit
    word = _LAST_WORD.search(label)
    return None if not word or _NOT_IN_LABELS.fullmatch(word[0]) else unit_named(word[0])


def _rate(name: str, amount: str, seconds: float) -> Unit:
    each = _amount(name, amount.strip(), in_rate=True) or Unit(name)
    return each._replace(factor=each.factor / seconds, is_rate=True).about(name)


def _amount(name: str, amount: str, in_rate: bool = False) -> Unit | None:
    # One capital letter is a prefix or no unit. `casefold` makes the two signs for micro one.
    if seconds := _SECONDS.get(amount.casefold() if len(amount) > 1 else amount):
        return Unit(name, "time", seconds)
    if size := _SIZE.fullmatch(amount):
        # Mb and mb are loose spellings of MB, but rates are given in bits.
        in_bits = size[3].lower().startswith("bit") or (size[3] == "b" and in_rate)
        return Unit(name, "size", _prefixed(size) / (8 if in_bits else 1))
    if count := _COUNT.fullmatch(amount):
        return Unit(name, "count", _prefixed(count))
    return Unit(name, "percent") if amount == "%" else None


def _prefixed(unit: re.Match[str]) -> float:
    return float((1024 if unit[2] else 1000) ** _POWERS.get((unit[1] or "").lower(), 0))
