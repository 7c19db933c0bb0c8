"""What a bisection keeps between commands, beside the answers in its journal."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from noisect.errors import InputError, NoisectError
from noisect.probes.git.repository import Repository
from noisect.workflows.git.draws import Draw

FORMAT = 1
MOST_RUNS = 10_000  # in one list or one mark
UNTESTABLE = "untestable"  # The answer of a `skip`, which holds until the commit is answered.

Answer = bool | str | None


class Run(NamedTuple):
    """An answer to record. If it has no `draw`, it may answer one that is waiting."""

    commit: str
    answer: Answer
    draw: Draw | None = None
    ways: tuple[Any, ...] = ()


class Undoable(NamedTuple):
    """One command that `undo` can take back, and how things stood before it."""

    verb: str
    answers: int
    bad: str | None
    good: list[str]
    terms: list[str]
    command: list[str]


@dataclass
class State:
    """`terms` are the old one and the new one, or empty while either usual pair may be used."""

    home: str = ""
    bad: str | None = None
    good: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # from the top of the checkout
    first_parent: bool = False
    no_checkout: bool = False
    confidence: float = 0.95
    min_effect: float = 2.0
    command: list[str] = field(default_factory=list)  # what `run` ran
    handed_out: list[str] = field(default_factory=list)  # by `next`
    handed_out_at: int = 0  # the number of answers at that time
    drawn: list[Draw] = field(default_factory=list)  # the latest, answered or not
    steps: list[Undoable] = field(default_factory=list)

    @property
    def has_range(self) -> bool:
        return bool(self.bad and self.good)

    def term(self, new: bool) -> str:
        return (self.terms or ["good", "bad"])[new]

    def is_new(self, term: str) -> bool:
        """Which side a verb marks. As in git, the first use settles the terms."""
        for pair in [self.terms] if self.terms else [["good", "bad"], ["old", "new"]]:
            if term in pair:
                self.terms = pair
                return term == pair[1]
        if term in ("old", "new"):
            return term == "new"
        raise InputError(
            f"{term!r} is no verb here. This bisection's terms are {self.term(False)} and "
            f"{self.term(True)}; `git noisect -h` lists the other verbs."
        )

    @staticmethod
    def file(repo: Repository) -> Path:
        return repo.git_dir / "noisect-bisection.json"

    @classmethod
    def load(cls, repo: Repository) -> Self:
        file = cls.file(repo)
        if not file.exists():
            raise InputError("No bisection is under way. Begin with `git noisect start BAD GOOD`.")
        try:
            saved = dict(json.loads(file.read_bytes()))
            if (version := saved.pop("format")) != FORMAT:
                raise ValueError(f"it has format {version}, and this noisect reads {FORMAT}")
            steps = [Undoable(*step) for step in saved.pop("steps")]
            drawn = [Draw(*draw) for draw in saved.pop("drawn", ())]
            return cls(**saved, drawn=drawn, steps=steps)
        except (ValueError, TypeError, KeyError) as error:
            raise NoisectError(
                f"Cannot read {file} ({error}). Delete it, check out your branch, and start again."
            ) from None

    def save(self, repo: Repository) -> None:
        draft = self.file(repo).with_suffix(".new")
        draft.write_text(json.dumps({"format": FORMAT, **asdict(self)}))
        draft.replace(self.file(repo))
