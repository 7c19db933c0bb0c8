"""`noisect root`."""

from decimal import Decimal

from noisect.errors import InputError
from noisect.probes.process.template import Template
from noisect.report.progress import say
from noisect.report.root import RootReport
from noisect.running.descriptions import RootDescription
from noisect.running.loop import Trial
from noisect.workflows.opening import UserTest, open_search
from noisect.workflows.options import SearchOptions


def root_of(description: RootDescription, test: UserTest, options: SearchOptions) -> int:
    """Search, print the verdict, and give the exit code."""
    template, reading = Template(test.command), test.reading
    if not template.has_hole:
        raise InputError("COMMAND is the same for every value. Put {} where the value goes.")
    with open_search(description, test, options) as opened:
        question = description.identity()["question"]
        report = RootReport(opened.search, str(test), reading.kind, **question)

        def probe(point: float) -> Trial:
            argv = template.fill(f"{Decimal(str(point)):f}")  # Not every program reads 1e-05.
            return reading.trial(opened.runner.execute(argv, stdout=reading.needs_stdout))

        say(report.opening())
        return opened.conclude(opened.run(probe, report), report)
