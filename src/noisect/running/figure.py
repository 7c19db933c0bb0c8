"""A number that a test printed, with what is known of it."""

from typing import Any, NamedTuple, Self

from noisect.stats.units import NO_UNIT, Unit


class Figure(NamedTuple):
    value: float
    unit: Unit = NO_UNIT
    text: str = ""  # the words in which it stood
    tool: str = ""  # that printed it, if it is one that noisect knows

    def __str__(self) -> str:
        tool = f" ({self.tool})" if self.tool else ""
        return f"{self.value:.10g}{self.unit.suffix}{tool}, from `{self.text}`"

    @classmethod
    def of_json(cls, stored: list[Any]) -> Self:
        value, unit, text, tool = stored
        return cls(value, Unit(*unit), text, tool)
