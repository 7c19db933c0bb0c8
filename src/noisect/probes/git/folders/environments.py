"""Private layers over the Python environments that lie outside the checkout.

A layer is a virtual environment that sees every package of the one below, and takes all
installs. So `pip install -e .` in a test folder leaves the user's environment as it was.
"""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from noisect.probes.git.folders import import_hook
from noisect.probes.git.folders.copying import Copier, startable
from noisect.probes.git.folders.relocation import Relocation
from noisect.probes.git.repository import Repository
from noisect.probes.scripts import text_of

# These tools find an environment by the project's path, unless VIRTUAL_ENV names one.
_MANAGERS = (  # a file, a word in it, and the command that prints the environment
    ("poetry.lock", "", "poetry env info --path"),
    ("pyproject.toml", "[tool.poetry", "poetry env info --path"),
    ("Pipfile", "", "pipenv --venv"),
)
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_INSTALLS = re.compile(r"\b(pip3?|install|develop)\b")
_FIRST_LINE = 256  # Linux reads no more of a #! line.
_PATIENCE_SECONDS = 60  # for a tool that should answer in one


class Environments:
    """`named` are the paths in the command and its scripts, and `text` is what those say."""

    def __init__(self, repo: Repository, named: Iterable[Path], text: str, builds: bool) -> None:
        self._managed = _managed_environment(repo)
        values = [part for value in os.environ.values() for part in value.split(os.pathsep)]
        paths = [*named, *(Path(value) for value in values if value.startswith("/"))]
        paths += filter(None, [self._managed])
        found = {venv for path in paths for venv in (path, *path.parents[:2]) if _is_venv(venv)}
        self._virtual = sorted(v for v in found if not v.resolve().is_relative_to(repo.root))
        is_python = any((repo.cwd / name).exists() for name in _PYTHON_PROJECT)
        # A layer over conda's or the system's Python changes sys.prefix, so it needs a reason.
        may_install = (is_python and (builds or _INSTALLS.search(text))) or "pip " in text
        self._python = _bare_python() if may_install and not self._managed else None
        self._cargo_target = _shared_cargo_target(repo)

    def moves(self, home: Path) -> dict[Path, Path]:
        """Where each environment's stand-in lies, for the test folder in `home`."""
        moves = {}
        for number, venv in enumerate(self._virtual):
            moves[venv] = home / f"python-{number}" / venv.name
            moves |= {packages: packages for packages in _packages_of(venv)}
        if self._cargo_target:
            moves[self._cargo_target] = home / "cargo-target"
        return moves

    def variables(self, home: Path, moved: Mapping[str, str]) -> dict[str, str]:
        """What to add to the environment, whose values have been `moved` already."""
        moves, added = self.moves(home), {"POETRY_VIRTUALENVS_PATH": str(home / "poetry")}
        if self._managed in moves:
            added["VIRTUAL_ENV"] = str(moves[self._managed])
        if self._python:
            added["VIRTUAL_ENV"] = str(home / "python")
            added["PATH"] = os.pathsep.join([str(home / "python/bin"), moved["PATH"]])
        if self._cargo_target:
            added["CARGO_TARGET_DIR"] = str(moves[self._cargo_target])
        return added

    def make(self, home: Path, relocation: Relocation, newest: float) -> None:
        moves = self.moves(home)
        for venv in self._virtual:
            layer, below = moves[venv], _packages_of(venv)
            layer.parent.mkdir(parents=True, exist_ok=True)
            real = venv.resolve()
            skipped = {str(real / packages.relative_to(venv)) for packages in below}
            copier = Copier(real, relocation.including({real: layer}), newest)
            copier.fill(real, layer, skipped)
            for packages in below:
                _look_below(layer / packages.relative_to(venv), packages)
        if self._python:
            _layer_over(self._python, home / "python")


def _is_venv(folder: Path) -> bool:
    return os.access(folder / "pyvenv.cfg", os.R_OK)


def _packages_of(venv: Path) -> list[Path]:
    return sorted(venv.glob("lib/*/site-packages"))


def _look_below(layer: Path, below: Path) -> None:
    """Its name sorts last, so what is installed in the layer comes first."""
    shutil.copyfile(import_hook.__file__, layer / "_noisect_imports.py")
    # Unlike PYTHONPATH, this reaches `python -I` too.
    line = f"import site; site.addsitedir({str(below)!a}); import _noisect_imports\n"
    (layer / "zzz-noisect.pth").write_text(line)


def _managed_environment(repo: Repository) -> Path | None:
    for folder in (repo.cwd, repo.root):
        for file, word, command in _MANAGERS:
            if (text := text_of(folder / file)) and word in text:
                path = _printed(command.split(), folder)
                return Path(path) if path and _is_venv(Path(path)) else None
    return None


def _shared_cargo_target(repo: Repository) -> Path | None:
    """Cargo gives every copy of a project the same names there, and would mix their builds."""
    if not repo.git("ls-files", "Cargo.toml", "*/Cargo.toml"):
        return None
    query = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]
    target = json.loads(_printed(query, repo.cwd) or "{}").get("target_directory")
    target = Path(repo.cwd, target or os.environ.get("CARGO_TARGET_DIR", "target"))
    return None if target.is_relative_to(repo.root) else target


def _bare_python() -> str | None:
    """The Python on PATH, unless it is a virtual environment's."""
    query = "import sys; print(sys.executable * (sys.prefix == sys.base_prefix))"
    python = shutil.which("python") or shutil.which("python3")
    return (python and _printed([python, "-c", query])) or None


def _layer_over(python: str, layer: Path) -> None:
    """Its scripts, such as pip and pytest, name it on their first line, and must name ours."""
    if _printed([python, "-m", "venv", "--system-site-packages", "--without-pip", layer]) is None:
        return
    real, seen = Path(python).resolve(), {path.name for path in layer.glob("bin/*")}
    for folder in (Path(python).parent, *map(Path, os.get_exec_path())):
        for script in folder.glob("*"):
            if script.name in seen:
                continue
            seen.add(script.name)
            with suppress(OSError, ValueError), script.open("rb") as file:
                line = file.readline(_FIRST_LINE)
                if line.startswith(b"#!/") and Path(os.fsdecode(line[2:].strip())).samefile(real):
                    ours = layer / "bin" / script.name
                    ours.write_bytes(startable(b"#!%b/bin/python\n" % bytes(layer) + file.read()))
                    ours.chmod(0o700)


def _printed(command: Sequence[str | Path], cwd: Path | None = None) -> str | None:
    """What a tool answers, or None if it is missing or has no answer."""
    try:
        output = subprocess.check_output(
            command,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(output).strip()
