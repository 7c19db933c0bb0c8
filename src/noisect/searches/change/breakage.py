"""Versions that fail for a reason of their own, which a later version has mended."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

from noisect.stats.rates import Counts

# Log likelihood ratios of the breakage's rate to the witness's, to call a version broken or sound.
_BROKEN, _SOUND = math.log(100), -math.log(20)
_REFUTING = 0.7  # of the breakage's rate
_LUCK = 1 / 4  # of the difference by which the first broken version stood out
_MOST_FAILURES = 30  # A version that is neither, when so many were due, goes to the likelier side.


class Stretch(NamedTuple):
    """Broken versions, taken to include those between them. `sound` is the next that is not."""

    first: int
    last: int
    sound: int

    @property
    def reach(self) -> int:
        """How far on the next broken version may lie, to count as part of it."""
        return 2 * self.last - self.first + 1

    def to_test(self) -> int | None:
        """The way to its end: in doubling steps, and then by halves. None once that is known."""
        middle = (self.last + self.sound) // 2
        return min(self.reach, middle) if middle > self.last else None


class Breakage(NamedTuple):
    """A fault that fails at this `rate`, and that was mended before the `witness` version.

    One that `hides` the symptom, as a disabled test does, has passes for failures throughout.
    """

    rate: float
    witness: int
    hides: bool = False

    @classmethod
    def seen(cls, broken: Counts, mended: Counts, witness: int, hides: bool) -> Self:
        luck = _LUCK * (broken.rate - mended.rate) if broken.passes else 0
        return cls(broken.rate - luck, witness, hides)

    def stretches(self, counts: Mapping[int, Counts]) -> list[Stretch]:
        """`counts` are those of the witness and its ancestors."""
        found: list[Stretch] = []
        for version in sorted(counts.keys() - {0, self.witness}):
            broken = self.is_broken(counts[version], counts[self.witness])
            latest = found[-1] if found and found[-1].sound == self.witness else None
            if broken and latest and version <= latest.reach:
                found[-1] = latest._replace(last=version)
            elif broken is not None and latest:
                found[-1] = latest._replace(sound=version)
            if broken and (not found or found[-1].last < version):
                found.append(Stretch(version, version, self.witness))
        return found

    def is_refuted(self, of_witness: Counts) -> bool:
        """Whether the witness turns out to fail about as often, so that nothing was mended."""
        counts = of_witness.flipped() if self.hides else of_witness
        return self.rate < 1 and counts.rate >= _REFUTING * self.rate

    def is_broken(self, counts: Counts, of_witness: Counts) -> bool | None:
        """Whether a version with these counts has the fault, or None if it takes more tests."""
        if self.hides:
            counts, of_witness = counts.flipped(), of_witness.flipped()
        mended = (of_witness.failures + 0.5) / (of_witness.tests + 1)
        passes = counts.passes
        if passes and self.rate == 1:
            return False
        log_ratio = counts.failures * math.log(self.rate / mended)
        log_ratio += passes and passes * math.log((1 - self.rate) / (1 - mended))
        clear = not _SOUND < log_ratio < _BROKEN or counts.tests * self.rate >= _MOST_FAILURES
        return log_ratio > 0 if clear else None
