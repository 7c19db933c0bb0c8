"""The names, options and fields that the manual has shown. Add to these lists; remove nothing."""

import inspect
import json
from importlib import import_module

import click
import pytest
from click.testing import CliRunner

import noisect
from noisect.cli import git, main

NAMES = """
    ChangeResult ChangeSearch Check Coordinatewise Dyadic InputError ItemResult ItemSearch
    LocateResult Match NoisectError OddResult OddSearch PiecewiseConstant Posterior PreparedImage
    ProbabilisticBisection Question Result RootResult RootSearch Search SluggishGLR Stop TwoPhase
    Verdict best_questions expected_verifications find_change find_item find_odd find_root locate
    odd_arm_bound read_image
    channels.BinaryErasure channels.BinarySymmetric channels.Channel channels.Discrete
    channels.FromDistributions channels.Normal channels.Z
    families.Bernoulli families.Exponential families.Family families.Gaussian
    families.MultivariateGaussian families.Poisson
    running.loop.run running.loop.Trial
"""
SEARCHING = "budget confidence jobs json max-time on-timeout report restart scheduler seed timeout"
READING = "json-path metric pattern time"
OPTIONS = {
    "bisect": f"""{SEARCHING} {READING} all bad build copy first-parent good history history-result
        history-version in-place keep match min-effect on-mismatch overlap path strict suspect
        switch-cost values""",
    "which": f"{SEARCHING} all items min-effect pytest",
    "odd": f"""{SEARCHING} {READING} all arm arms family gamma min-effect setup switch-cost table
        tolerance value worse""",
    "root": f"{SEARCHING} {READING} between integer log precision quantile real target",
    "locate": "all json out threshold",
    "plan": """after before build-time candidates confidence effect jobs json noise setup-time
        test-time""",
    "report": "output",
    "git start": """confidence first-parent min-effect no-checkout seed term-bad term-good term-new
        term-old""",
    "git good": "times",
    "git skip": "once",
    "git next": "forget json",
    "git run": "json max-time timeout",
    "git status": "json",
    "git terms": "term-bad term-good term-new term-old",
}
SHARED = (
    "verdict reason culprit confidence candidates interval tests switches stopped output journal"
)
FIELDS = {
    "bisect --values list -- test {} -lt 5": "direction before after step changes is_part symptom",
    "which --items list -- grep -vqx 5 {file}": "causes without within",
    "odd --arms list --metric -- echo {}": "culprits effect pass_fail typical cleared unreachable",
    "root --between 1 8 -- test {} -lt 5": "estimate side rising",
}


@pytest.mark.parametrize("name", NAMES.split())
def test_name(name):
    module, _, last = f"noisect.{name}".rpartition(".")
    assert callable(getattr(import_module(module), last))


@pytest.mark.parametrize("name", OPTIONS)
def test_options(name):
    group = git.program if name.startswith("git ") else main.noisect
    command = group.get_command(click.Context(group), name.split()[-1])
    present = {word for option in command.params for word in option.opts + option.secondary_opts}
    assert {f"--{word}" for word in OPTIONS[name].split()} <= present


@pytest.mark.parametrize("command", FIELDS)
def test_json_fields(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    (tmp_path / "list").write_text("\n".join("12345678"))
    kind, *rest = command.split()
    done = CliRunner().invoke(main.noisect, [kind, "--json", "--budget=2", *rest])
    result = json.loads(done.stdout)
    assert result.keys() >= {*SHARED.split(), "seed", *FIELDS[command].split()}
    assert result["stopped"] == "budget"


@pytest.mark.parametrize("kind", ["change", "item", "odd", "root"])
def test_one_call_and_a_description_take_their_searchs_arguments(kind):
    def defaults(function):
        return {name: p.default for name, p in inspect.signature(function).parameters.items()}

    descriptions = import_module("noisect.running.descriptions")
    wanted = defaults(getattr(noisect, f"{kind.title()}Search"))
    assert defaults(getattr(noisect, f"find_{kind}")).items() >= wanted.items()
    assert defaults(getattr(descriptions, f"{kind.title()}Description")) | {"seed": None} == wanted
