"""The versions that a bisection searches, be they commits or the values of a list."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

from noisect.probes.git.hints import hinted
from noisect.probes.git.history import CommitRange
from noisect.probes.git.repository import Repository
from noisect.report.change import Caption
from noisect.running.descriptions import ChangeDescription, OpenEndedDescription


@dataclass(frozen=True)
class Lineage:
    """`versions` run from the good end to the bad. `hinted` gives those that a hint points at."""

    versions: Sequence[str]
    parents: Mapping[str, Iterable[str]] | None
    noun: str
    caption: Callable[[str], Caption]
    hinted: Callable[[str], Container[str]]
    has_good_end: bool = True  # If not, the versions are the whole history.

    @classmethod
    def of_commits(cls, repo: Repository, span: CommitRange) -> Self:
        caption = cache(lambda commit: Caption.of_commit(repo.describe(commit)))
        hints, vouched = partial(hinted, repo, span), bool(span.identity["good"])
        return cls(span.commits, span.parents, "commit", caption, hints, vouched)

    @classmethod
    def of_values(cls, names: Sequence[str]) -> Self:
        def hinted(hint: str) -> set[str]:
            return {name for name in names if hint.casefold() in name.casefold()}

        return cls(names, None, "value", lambda name: Caption(name, [name]), hinted)

    @property
    def description(self) -> type[ChangeDescription]:
        return ChangeDescription if self.has_good_end else OpenEndedDescription

    def suspects(self, hint: str) -> set[str]:
        return set(filter(self.hinted(hint).__contains__, self.versions[1:])) if hint else set()

    def weights(self, *groups: Container[str]) -> list[float] | None:
        """For each version, the number of these groups that hold it. None if all are empty."""
        if not any(groups):
            return None
        return [float(sum(version in group for group in groups)) for version in self.versions]
