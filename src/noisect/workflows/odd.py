"""`noisect odd`, by running a command on each arm or from a table of readings."""

import math
from collections.abc import Sequence
from itertools import cycle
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
from noisect.searches.base import Worse
from noisect.stats.units import NO_UNIT
from noisect.workflows.opening import Filing, UserTest, open_search
from noisect.workflows.options import EXIT_CODES, SearchOptions
from noisect.workflows.repeater import Subjects

_OTHER_ARM_HEADINGS = ["host", "hostname", "node", "instance", "server", "machine", "series"]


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
        arms = description.arms
        subjects = Subjects({}, cycle(arms), 1 / len(arms), lambda: probe.switch_cost)
        return opened.conclude(opened.run(timed, report, subjects=subjects), report)


def _report(description: Description, search: Any, test: UserTest) -> Report[Any]:
    if isinstance(description, FamilyDescription):
        return FamilyReport(search, description.family, str(test))
    return OddReport(search, str(test), timed=test.reading.kind == "time")


def odd_in_table(
    source: str,
    arm: str | None,
    value: str | None,
    where: Sequence[str],
    options: SearchOptions,
    worse: Worse | None,
    **question: Any,
) -> int:
    """Print the verdict on the readings in the file `source`, and give the exit code."""
    from noisect.inputs import cells
    from noisect.inputs.headings import Wanted
    from noisect.inputs.numerals import Numbers, numbers
    from noisect.inputs.tables import read_table
    from noisect.report.odd_table import table_words
    from noisect.searches.odd.table import judge_table

    arms = Wanted([arm], "--arm") if arm else Wanted(["arm"], "--arm", _OTHER_ARM_HEADINGS)
    values = Wanted([value or "value"], "--value")
    names, column, remarks = read_table(source, arms, values, where, may_be_wide=not (arm or value))
    pass_fail = cells.holds_outcomes(column)
    readings, unit = Numbers(cells.outcomes(column), NO_UNIT) if pass_fail else numbers(column)
    if not worse and unit.worse == "lower":
        remarks.append(f"The readings are a rate, in {unit.name}, so lower is worse.")
    worse = worse or unit.worse
    if worse == "lower":  # A timeout is the worst reading.
        readings = [-reading if reading == math.inf else reading for reading in readings]
    for remark in remarks:
        say(remark)
    result = judge_table(
        cells.names(names),
        readings,
        pass_fail=pass_fail,
        worse=worse,
        confidence=options.confidence,
        **question,
    )
    if options.json:
        words = as_json(result, unit=unit.name)
    else:
        words = table_words(result, source, len(readings), unit)
    print(printable(words), flush=True)
    return EXIT_CODES[result.verdict]
