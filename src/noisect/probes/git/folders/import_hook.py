"""Runs as the test's Python starts: imports from the checkout go to the test folder.

An editable install would otherwise test the user's code at every commit. That Python may be old
and lack noisect, so this file stands alone. It avoids pathlib, which would slow every start.
"""
# ruff: noqa: PTH110, PTH112, PTH118, PTH119, PTH120, PTH123, PTH204

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def is_environment(folder: str) -> bool:
    """Whether a folder holds installed tools, and not the project's code."""
    return os.path.basename(folder) in ("node_modules", ".git") or any(
        os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta")
    )


def installed_copies(worktree: str) -> str:
    """The file in which the hook lists them."""
    return f"{worktree}.installed"


class Redirect:
    def __init__(self, checkout: str, worktree: str) -> None:
        self.checkout = checkout
        self.worktree = worktree

    def moved(self, path: str) -> str:
        """The path's twin in the worktree, if it is the checkout's own code."""
        real = folder = os.path.realpath(path)
        if not (real + os.sep).startswith(self.checkout + os.sep):
            return path
        while folder != self.checkout:
            if is_environment(folder) or folder == self.worktree:
                return path
            folder = os.path.dirname(folder)
        return self.worktree + real[len(self.checkout) :]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Catch what sys.path does not show, such as the finders of setuptools and Hatch."""
        if name in ("pip._internal.commands.install", "pip._internal.commands.uninstall"):
            self.guard_environment()
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is None or not spec.has_location or not spec.origin:
            return spec
        twin = self.moved(spec.origin)
        if twin == spec.origin:
            if path is None and "-packages" in twin:
                self.note_if_ours(name, twin)
            return spec
        folder = os.path.dirname(twin)
        if spec.submodule_search_locations is not None:
            if os.path.basename(folder) != name.rpartition(".")[2] and os.path.exists(twin):
                from importlib.util import spec_from_file_location

                return spec_from_file_location(name, twin)  # A package named unlike its folder.
            folder = os.path.dirname(folder)
        found = PathFinder.find_spec(name, [folder, *self.layouts()])
        if found is None:
            raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)
        return found

    def guard_environment(self) -> None:
        """Keep pip from changing an environment of the user's that has no layer over it."""
        home, settings = os.path.dirname(self.worktree), os.path.join(sys.prefix, "pyvenv.cfg")
        ours = os.path.realpath(sys.prefix).startswith(home + os.sep)
        new = os.path.exists(settings) and os.path.getmtime(settings) >= os.path.getmtime(__file__)
        elsewhere = ("--target", "-t", "--prefix", "--root", "--python", "--dry-run")
        installs = {"install", "uninstall"}.intersection(sys.argv)
        if installs and not (ours or new or any(word.startswith(elsewhere) for word in sys.argv)):
            raise SystemExit(
                f"noisect: this would change your own environment, {sys.prefix}. Activate it "
                "before the search and run plain `pip`, so that it gets a private layer."
            )

    def note_if_ours(self, name: str, origin: str) -> None:
        """Tell noisect of an installed copy that was imported in place of the commit's code."""
        homes = [os.path.join(self.worktree, folder) for folder in ("", "src", "lib", "python")]
        files = (f"{name}.py", os.path.join(name, "__init__.py"))
        if any(os.path.exists(os.path.join(home, file)) for home in homes for file in files):
            with open(installed_copies(self.worktree), "ab") as notes:
                notes.write(os.fsencode(origin) + b"\0")

    def layouts(self) -> list[str]:
        """Where packages lie before and after a project moves them into src/."""
        return [self.worktree, os.path.join(self.worktree, "src")]


def install() -> None:
    redirect = Redirect(os.environ["NOISECT_CHECKOUT"], os.environ["NOISECT_WORKTREE"])
    before = sys.path.copy()
    sys.path[:] = map(redirect.moved, before)
    source = redirect.layouts()[1]
    if source in sys.path and not os.path.isdir(source):
        sys.path[sys.path.index(source)] = redirect.worktree
    elif redirect.checkout in before and os.path.isdir(source):
        sys.path.append(source)
    sys.meta_path.insert(0, redirect)


def pass_on() -> None:
    """Let the sitecustomize that this file hides have its turn."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours


if "NOISECT_WORKTREE" in os.environ:
    # A layer over an environment loads it by the first name, and PYTHONPATH by the second.
    if __name__ == "_noisect_imports":
        install()
    elif __name__ == "sitecustomize":
        if "_noisect_imports" not in sys.modules:
            install()
        pass_on()
