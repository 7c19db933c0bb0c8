"""Matching a table's headings and names, however they are spelled."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from noisect.errors import InputError
from noisect.stats.units import bracketed_units

_LONGEST = 200  # characters that are looked at. A cell may hold a whole log.
# What copying from a page, or from a terminal, leaves in a name.
_INVISIBLE = re.compile(r"[\ufeff\u200b\u2060\u00ad]|\x1b\[[\d;]*m")


def composed(name: str) -> str:
    """One spelling for names that look the same, as é does whether it is one character or two."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", name).replace("\u00a0", " "))


def plain_heading(heading: str) -> str:
    return re.sub(r"[\s_\ufeff-]", "", unicodedata.normalize("NFKC", heading[:_LONGEST])).casefold()


def plain_set(*headings: str) -> frozenset[str]:
    return frozenset(map(plain_heading, headings))


class Wanted(NamedTuple):
    """The headings that a column may have, and the option that names another.

    The `others` count only where there is none of the `headings`.
    """

    headings: Sequence[str]
    option: str
    others: Sequence[str] = ()

    def among(self, header: Sequence[str]) -> list[int]:
        """A unit in brackets may follow a heading."""
        for spelling in (plain_heading, _without_unit):
            cells = list(map(spelling, header))
            for wanted in (plain_set(*self.headings), plain_set(*self.others)):
                if places := [at for at, cell in enumerate(cells) if cell in wanted]:
                    return places
        return []

    def place(self, header: Sequence[str], label: str) -> int:
        places = self.among(header)
        if len(places) == 1:
            return places[0]
        if places:
            both = " and ".join(repr(header[at]) for at in places[:2])
            raise InputError(
                f"{label} has columns {both}. Name one with {self.option}, or drop one."
            )
        has = ", ".join(repr(cell[:40]) for cell in header[:20] if cell)
        raise InputError(
            f"{label} has no column {self.headings[0]!r}. It has {has}. Name one with "
            f"{self.option}, or add a header."
        )


def _without_unit(heading: str) -> str:
    units = bracketed_units(heading[:_LONGEST])
    return plain_heading(heading[: units[-1][0]] if units else heading)
