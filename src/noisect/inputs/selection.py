"""Which rows of a table count: those that --where takes, if they are all of one test."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence

from noisect.display.text import listing
from noisect.errors import InputError
from noisect.inputs.headings import Wanted, composed, plain_heading, plain_set

_ANY = "*"
# Rows that differ in one of these measure different things. The likeliest to be meant come first.
_KINDS = ["workflow name", "workflow", "job name", "job", "check name", "test name", "test"]
_KINDS += ["test case", "test id", "test suite", "suite", "benchmark", "benchmark name", "metric"]
_KINDS += ["metric name", "variable", "field", "measurement", "measure", "statistic"]
_KINDS += ["workflow id", "workflow database id"]
_VAGUE_KINDS = plain_set("name")  # It may as well be another name for each arm or version.


class Selection:
    """`conditions` are as typed: COLUMN=VALUE. Values for one column are alternatives.

    The columns at the places in `used` hold the names and the results.
    """

    def __init__(
        self, label: str, header: Sequence[str], conditions: Sequence[str], used: Sequence[int]
    ) -> None:
        self._label, self._header = label, header
        self._taken: defaultdict[int, set[str]] = defaultdict(set)
        for condition in conditions:
            column, equals, value = condition.partition("=")
            if not equals:
                raise InputError(f"--where {condition} is not COLUMN=VALUE. Write it so.")
            self._taken[Wanted([column], "--where").place(header, label)].add(value.strip())
        plain = list(map(plain_heading, header))
        kinds = [plain.index(kind) for kind in map(plain_heading, _KINDS) if kind in plain]
        kinds += [at for at, heading in enumerate(plain) if heading in _VAGUE_KINDS]
        # The columns that it looks at: those with a condition, and then those that may be mixed.
        self.places = [*self._taken, *(at for at in kinds if at not in (*used, *self._taken))]
        self._verdicts: dict[tuple[str, ...], bool] = {}
        self._rows: Counter[tuple[tuple[str, ...], str]] = Counter()

    def takes(self, row: Sequence[str], name: str) -> bool:
        cells = tuple([row[at] for at in self.places])
        if (taken := self._verdicts.get(cells)) is None:
            taken = self._verdicts[cells] = all(map(_is_among, cells, self._taken.values()))
        if taken:
            self._rows[cells, name] += 1
        return taken

    def check(self) -> None:
        """Once every row has been seen."""
        if self._verdicts and not self._rows:
            has = "; ".join(
                f"{self._header[at]} is {listing(self._values(n, list(self._verdicts)))}"
                for n, at in enumerate(self._taken)
            )
            raise InputError(f"--where takes no row of {self._label}, where {has}.")
        for n, at in list(enumerate(self.places))[len(self._taken) :]:
            if values := self._mixed(n, plain_heading(self._header[at]) in _VAGUE_KINDS):
                column = self._header[at].strip()
                one, every = (shlex.quote(f"{column}={value}") for value in (values[0], _ANY))
                raise InputError(
                    f"{self._label} mixes rows whose {column} is {listing(values)}. Say which you "
                    f"mean, as in --where {one}, or take them all with --where {every}."
                )

    def _mixed(self, n: int, is_vague: bool) -> list[str]:
        values = self._values(n, [cells for cells, _ in self._rows])
        pairs = {(cells[n].strip(), name) for cells, name in self._rows}
        within_a_name = len(pairs) > len({name for _, name in pairs})
        # A number that never repeats is a run's own, and no kind of run.
        numbering = len(values) == self._rows.total() and all(map(str.isdigit, values))
        return (
            values if len(values) > 1 and not numbering and (within_a_name or not is_vague) else []
        )

    @staticmethod
    def _values(n: int, rows: list[tuple[str, ...]]) -> list[str]:
        """The commonest first."""
        counts = Counter(cells[n].strip()[:100] for cells in rows if cells[n].strip())
        return [value for value, _ in counts.most_common()]


def _is_among(cell: str, values: set[str]) -> bool:
    return _ANY in values or _folded(cell.strip()) in map(_folded, values)


def _folded(text: str) -> str:
    return composed(text).casefold()
