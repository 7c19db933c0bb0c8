"""The manual's examples run, its commands parse, and its links lead somewhere."""

import random
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
import pytest
from PIL import Image

import noisect
from noisect.cli.git import program as git_program
from noisect.cli.main import noisect as main_program

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^ *|^\$ |\| )((?:git )?noisect .*)", re.MULTILINE)
# What the shell would put in place of the variables and substitutions in an example.
EXPANSION = re.compile(r"\$\([^)]*\)|\$\w+")


def blocks(*languages):
    for page in PAGES:
        text = page.read_text()
        for block in FENCE.finditer(text):
            if block[1] in languages:
                line = text.count("\n", 0, block.start()) + 1
                yield f"{page.name}:{line}", block[2]


def commands():
    for where, block in blocks("sh", "console", "yaml"):
        for command in COMMAND.findall(block.replace("\\\n", " ")):
            yield pytest.param(command, id=where)


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))


def parse(line):
    """Check a command line's options and their values, and run nothing."""
    words = shlex.split(EXPANSION.sub("100", line), comments=True)
    program, (name, *arguments) = (
        (git_program, words[2:]) if words[0] == "git" else (main_program, words[1:])
    )
    parent = click.Context(program)
    name, command, arguments = program.resolve_command(parent, [name, *arguments])
    with command.make_context(name, arguments, parent):
        pass


class OneThreadClient(ThreadPoolExecutor):
    """Stands in for the reader's cluster, so that no address is ever dialled."""

    def __init__(self, address):
        super().__init__(1)

    def get_executor(self):
        return self

    def nthreads(self):
        return {"worker": 1}

    def submit(self, call, pure):
        return super().submit(call)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the examples take the reader to have."""
    monkeypatch.chdir(tmp_path)
    photo = np.random.default_rng(0).integers(0, 256, (160, 260, 3), np.uint8)
    for names, pixels in [("photo screen", photo), ("face button", photo[80:144, 190:254])]:
        for name in names.split():
            Image.fromarray(pixels).save(f"{name}.png", compress_level=0)


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("code", [pytest.param(code, id=at) for at, code in blocks("python")])
def test_example_runs_and_prints_what_it_says(code, capsys, monkeypatch):
    if "distributed" in code:
        monkeypatch.setattr("distributed.Client", OneThreadClient)
    monkeypatch.setattr(random, "random", random.Random(0).random)
    unseeded = np.random.SeedSequence
    monkeypatch.setattr(
        np.random, "SeedSequence", lambda entropy=None, **rest: unseeded(entropy or 0, **rest)
    )

    exec(code, {"__name__": "example"})

    printed = capsys.readouterr().out.splitlines()
    for expected in re.findall(r"# -> (.*)", code):
        assert expected in printed


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("line", list(commands()))
def test_command_parses(line):
    parse(line)


@pytest.mark.parametrize(
    "line",
    [
        "noisect bisekt --good v1 -- ./test",
        "noisect bisect --goood v1 -- ./test",
        "noisect bisect --good v1 --max-time soon -- ./test",
        "git noisect next --all",
    ],
)
def test_a_wrong_command_does_not_parse(line):
    with pytest.raises(click.UsageError):
        parse(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    pages = {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    assert pages <= set(links(ROOT / "README.md"))


def test_the_reference_names_everything_public():
    reference = prose(ROOT / "docs" / "python.md")
    assert [name for name in noisect.__all__ if not re.search(rf"`{name}\b", reference)] == []


def test_the_architecture_names_real_files():
    paths = re.findall(r"`([a-z]+/[a-z_]+\.py)`", prose(ROOT / "docs" / "architecture.md"))
    homes = [ROOT, ROOT / "src", ROOT / "src" / "noisect"]
    assert paths
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []
