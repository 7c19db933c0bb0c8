"""What every searching command can be told, and what it answers with."""

from dataclasses import dataclass

EXIT_CODES = {"found": 0, "none": 1, "ambiguous": 3, "undecided": 3}


@dataclass(frozen=True)
class SearchOptions:
    """docs/bisect.md explains each."""

    confidence: float = 0.95
    budget: int | None = None
    max_time: float | None = None
    timeout: float | None = None
    on_timeout: str = "fail"
    jobs: int = 1
    scheduler: str | None = None
    seed: int | None = None
    restart: bool = False
    json: bool = False
    report: str | None = None
