"""`noisect root`."""

from decimal import Decimal

from noisect.errors import InputError
from noisect.probes.process.template import Template
from noisect.report.progress import say
from noisect.report.root import RootReport
from noisect.running.descriptions import RootDescription
from noisect.running.figure import Figure
from noisect.running.loop import Trial
from noisect.stats.units import Unit
from noisect.workflows.opening import Filing, UserTest, open_search
from noisect.workflows.options import SearchOptions


def root_of(
    description: RootDescription, unit: Unit, test: UserTest, options: SearchOptions
) -> int:
    """Search, print the verdict, and give the exit code. `unit` is that of a metric's target."""
    template, reading = Template(test.command), test.reading
    if not template.has_hole:
        raise InputError("COMMAND is the same for every value. Put {} where the value goes.")
    chosen = {"unit": unit.name, "worse": reading.worse}
    filing = Filing(identity={name: value for name, value in chosen.items() if value})
    with open_search(description, test, options, filing) as opened:
        question = description.identity()["question"]
        report = RootReport(opened.search, str(test), reading.kind, **question)

        def probe(point: float) -> Trial:
            argv = template.fill(f"{Decimal(str(point)):f}")  # Not every program reads 1e-05.
            return reading.trial(opened.runner.execute(argv, capture=reading.capture))

        say(report.opening(unit.suffix))
        ends = [description.lo, description.hi]
        result = opened.run(probe, report, target=Figure(description.target, unit), landmarks=ends)
        return opened.conclude(result, report)
