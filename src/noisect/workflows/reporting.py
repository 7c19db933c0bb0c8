"""`noisect report` and --report: finding a journal, and writing its page to a file."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from noisect.errors import InputError, NoisectError
from noisect.probes.git.repository import Repository
from noisect.report.page import is_report
from noisect.report.progress import say
from noisect.running.journal import FILE_NAME, read_journal, state_home


def write_report(journal_path: Path, destination: Path) -> None:
    from noisect.workflows.replay import page_of  # It loads every kind of search.

    if destination.resolve() == journal_path.resolve():
        raise InputError(f"{destination} is the journal itself. Name another file for the report.")
    saved = read_journal(journal_path)
    page = page_of(saved)
    text = page.markdown() if destination.suffix.lower() == ".md" else page.html()
    way_out = (
        f"The answers are kept: run `noisect report {shlex.quote(str(journal_path))} -o FILE` "
        "with another FILE."
    )
    check_destination(destination, way_out)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Opening /dev/stdout anew would empty a file that it is redirected to.
        stream = _stream_behind(destination)
        with open(stream or destination, "w", encoding="utf-8", closefd=not stream) as file:
            file.write(text)
    except OSError as error:
        raise NoisectError(f"Cannot write {destination} ({error.strerror}). {way_out}") from error
    say(f"Wrote {destination}")


def check_destination(destination: Path, way_out: str = "Name another file, or delete it.") -> None:
    """Refuse to replace anything but an earlier report."""
    has_content = destination.is_file() and destination.stat().st_size
    if has_content and not (_stream_behind(destination) or is_report(destination)):
        raise InputError(
            f"{destination} exists and is not a noisect report, so it is left alone. {way_out}"
        )


def _stream_behind(destination: Path) -> int | None:
    """The descriptor of stdout or stderr, if that is where the path leads."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(destination.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def latest_journal() -> Path:
    """That of the last search in this repository, or from this folder."""
    in_repository: list[Path] = []
    with suppress(NoisectError):
        in_repository += Repository.discover(Path.cwd()).state_dir.glob(f"*/{FILE_NAME}")
    everywhere = in_repository.copy()
    with suppress(OSError):  # There is no state home, and it cannot be made.
        everywhere += state_home().glob(f"*/{FILE_NAME}")
    for path in sorted(everywhere, key=_last_written, reverse=True):
        with suppress(InputError):  # Whose an unreadable journal is cannot be told.
            if path in in_repository or read_journal(path).identity["folder"] == str(Path.cwd()):
                return path
    raise InputError(
        "No search has been run from this folder. Go to where it ran, or give its journal: "
        "`noisect report JOURNAL`."
    )


def _last_written(journal: Path) -> float:
    # In WAL mode, answers go to SQLite's log first, and a reader may leave an empty one.
    log = journal.with_name(f"{FILE_NAME}-wal")
    with suppress(FileNotFoundError):
        if (status := log.stat()).st_size:
            return status.st_mtime
    return journal.stat().st_mtime
