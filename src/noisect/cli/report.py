"""`noisect report`: a page from a journal."""

from pathlib import Path

import click


@click.command(short_help="Write a page about a search, finished or not.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="noisect-report.html",
    show_default=True,
    metavar="FILE",
    help="Where to write: HTML, or Markdown if FILE ends in .md. Replaces only a report.",
)
@click.argument("journal", required=False, type=click.Path(exists=True, path_type=Path))
def report(journal: Path | None, output: Path) -> None:
    """Write the verdict and the evidence of a search, which may still be running.

    JOURNAL is the file that --json names, or its folder. The default is the latest search in this
    repository or from this folder.

    \b
    Examples:
      noisect report
      noisect report -o verdict.md
    """
    from noisect.running.journal import FILE_NAME
    from noisect.workflows.reporting import latest_journal, write_report

    journal = journal or latest_journal()
    write_report(journal / FILE_NAME if journal.is_dir() else journal, output)
