"""The user's range of inputs, mapped to [0, 1] so that nothing depends on its units."""

import math
from dataclasses import dataclass
from typing import Literal

from noisect.errors import InputError


@dataclass(frozen=True)
class Bracket:
    lo: float
    hi: float
    scale: Literal["linear", "log"]
    integer: bool

    def __post_init__(self) -> None:
        if not (self.lo < self.hi and math.isfinite(self.hi - self.lo)):
            raise InputError(f"Give two finite ends, the lower first; got {self.lo} and {self.hi}.")
        if self.scale not in ("linear", "log"):
            raise InputError(f'scale must be "linear" or "log"; got {self.scale!r}.')
        if self.scale == "log" and self.lo <= 0:
            raise InputError(f"A log scale needs ends above 0; got {self.lo}.")
        if self.integer and (self.lo % 1 or self.hi % 1):
            raise InputError(f"An integer search needs whole ends; got {self.lo} and {self.hi}.")

    def share(self, point: float) -> float:
        if self.scale == "log":
            return math.log(point / self.lo) / math.log(self.hi / self.lo)
        return (point - self.lo) / (self.hi - self.lo)

    def real(self, share: float) -> float:
        if not 0 < share < 1:
            return float(self.hi if share > 0 else self.lo)
        if self.scale == "log":
            return self.lo * math.exp(share * math.log(self.hi / self.lo))
        return self.lo + share * (self.hi - self.lo)

    def point(self, share: float) -> float:
        """The nearest input that can be tried."""
        return round(self.real(share)) if self.integer else self.real(share)

    def width(self, low: float, high: float) -> float:
        """Between two shares, in the input's units; on a log scale, as a share of the lower."""
        first, last = self.point(low), self.point(high)
        return last / first - 1 if self.scale == "log" else last - first

    def adjacent(self, low: float, high: float) -> bool:
        """Whether no input lies between two shares."""
        return self.point((low + high) / 2) in (self.point(low), self.point(high)) and (
            not self.integer or self.point(high) - self.point(low) <= 1
        )
