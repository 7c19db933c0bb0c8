"""`noisect odd`, by running a command on each arm or from a table of readings."""

from typing import Any

from noisect.display.text import counted, printable
from noisect.errors import InputError
from noisect.probes.arms import ArmProbe
from noisect.probes.process.template import Template
from noisect.report.base import Report, as_json
from noisect.report.odd import FamilyReport, OddReport
from noisect.report.progress import say
from noisect.running.descriptions import Description, FamilyDescription, OddDescription
from noisect.running.loop import Trial
from noisect.workflows.opening import Filing, UserTest, open_search
from noisect.workflows.options import EXIT_CODES, SearchOptions


def odd_arm(
    description: OddDescription | FamilyDescription,
    test: UserTest,
    options: SearchOptions,
    *,
    measure_switches: bool,
) -> int:
    """Search the arms, print the verdict, and give the exit code."""
    command = Template(test.command)
    setup = Template.shell(test.preparation) if test.preparation else None
    if not command.has_hole and not (setup and setup.has_hole):
        raise InputError("COMMAND is the same for every arm. Put {} where the name goes.")
    for template in filter(None, [command, setup]):
        template.check(description.arms)
    filing = Filing(identity={"setup": test.preparation})
    with open_search(description, test, options, filing) as opened:
        report = _report(description, opened.search, test)
        probe = ArmProbe(opened.runner, command, test.reading, setup, options.jobs)

        def timed(arm: str) -> Trial:
            trial = probe(arm)
            if measure_switches:
                opened.search.switch_cost = probe.switch_cost
            return trial

        say(f"Comparing {counted(len(description.arms), 'arm')}.")
        return opened.conclude(opened.run(timed, report), report)


def _report(description: Description, search: Any, test: UserTest) -> Report[Any]:
    if isinstance(description, FamilyDescription):
        return FamilyReport(search, description.family, str(test))
    return OddReport(search, str(test), timed=test.reading.kind == "time")


def odd_in_table(
    table: str, arm: str | None, value: str | None, options: SearchOptions, **question: Any
) -> int:
    """Print the verdict on the readings in the file `table`, and give the exit code."""
    from noisect.inputs import cells
    from noisect.inputs.tables import Wanted, read_table
    from noisect.report.odd_table import table_words
    from noisect.searches.odd.table import judge_table

    names, column = read_table(
        table, Wanted([arm or "arm"], "--arm"), Wanted([value or "value"], "--value")
    )
    pass_fail = cells.holds_outcomes(column)
    readings = cells.outcomes(column) if pass_fail else cells.numbers(column)
    result = judge_table(
        cells.names(names), readings, pass_fail=pass_fail, confidence=options.confidence, **question
    )
    words = as_json(result) if options.json else table_words(result, table, len(readings))
    print(printable(words), flush=True)
    return EXIT_CODES[result.verdict]
