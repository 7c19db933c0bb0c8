"""Does the test run the commit's code, or a copy that was built or installed earlier?

One experiment answers that for any language and tool: spoil the sources, build, and test. If the
test still passes, it did not use them.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Protocol

from noisect.errors import SetupError
from noisect.probes.git.repository import Repository, listed
from noisect.probes.scripts import is_shell, reached

# Sources by what is made from them.
_SUFFIXES = {
    "native": "c cc cpp cxx cu h hpp m mm pyx pxd rs go f f90 zig swift hs ml nim d",
    "jvm": "java kt scala groovy",
    "dotnet": "cs fs",
    "javascript": "js jsx mjs cjs ts tsx mts cts vue svelte coffee",
    "python": "py",
    "other": "sh bash rb pl pm php lua r jl ex erl dart clj",
}
_KINDS = {f".{suffix}": kind for kind, all_ in _SUFFIXES.items() for suffix in all_.split()}
_PRODUCTS = {".class": "jvm", ".jar": "jvm", ".dll": "dotnet"}
_PRODUCTS |= dict.fromkeys([".js", ".mjs", ".cjs"], "javascript")
# How ELF, Mach-O (two kinds), a static library and WebAssembly begin.
_NATIVE_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<ar", b"\0asm")
_TEST_FILE = re.compile(r"(^|[/_.-])(tests?|testing|specs?|conftest|e2e|bench\w*)([/_.-]|$)", re.I)
_MOST_EXPERIMENTS = 8  # In a repository of many packages, those that changed most are checked.
# A flake may fail a spoiled run by itself. Runs are repeated until that is this unlikely.
_BY_CHANCE, _MOST_TRIES = 0.01, 40


class Lab(Protocol):
    """A place for experiments at the bad end. Names are paths from the repository's root."""

    def old_files_read(self) -> list[Path]:
        """The user's untracked files, outside environments, that runs have read as they were."""

    def installed_copies(self) -> list[Path]:
        """The project's Python modules that runs have imported from an earlier install."""

    def needs(self, names: Collection[str], tries: int, *, by_test: bool = False) -> bool:
        """Whether the build or the test depends on any of these files.

        With `by_test`, the build's need counts only if the test uses what the build makes.
        """


class CodeCheck:
    """`pinned` paths are the same at every commit, as the user asked with --copy."""

    def __init__(
        self,
        repo: Repository,
        ends: tuple[str, str],
        words: Sequence[str],
        pinned: Sequence[Path],
        lab: Lab,
    ) -> None:
        self._repo, self._ends, self._words, self._lab = repo, ends, words, lab
        self._pinned = {path.relative_to(repo.root) for path in pinned}
        self._cleared: set[tuple[str, str]] = set()

    def refuse_old_products(self, failure_rate: float) -> None:
        """Stop if something that was made before the search stands in for sources that changed."""
        tries = _tries(failure_rate)
        for (kind, folder), products in list(self._suspects().items())[:_MOST_EXPERIMENTS]:
            self._cleared.add((kind, folder))
            if self._lab.needs(self._sources(self._tracked, kind, folder), tries):
                continue
            # Test runners index scripts that they never run.
            if kind == "javascript" and not self._lab.needs(list(map(str, products)), tries):
                continue
            raise SetupError(self._about(kind, folder, products[0]))

    def doubt(self, failure_rate: float) -> str | None:
        """Stop if no file that changed matters. If only tests do, say why `none` would mislead."""
        if not (changed := self._sources(self._changed)):
            return None
        tries = _tries(failure_rate)
        # A wrapper that is the same at both ends says nothing about what it starts.
        wrappers = self._names(reached(self._words, self._repo.cwd, is_shell)) - self._changed
        sources = self._sources(self._tracked) - wrappers
        if self._lab.needs(sources, tries, by_test=True):
            return None
        message = (
            f"The test does not run the commit's code: it passes without {min(changed)} and the "
            "project's other sources. It may use an installed copy, or reach your checkout by "
            "its path. Give a --build that makes or installs the very program that the test runs."
        )
        if not self._lab.needs(sources | self._changed, tries, by_test=True):
            raise SetupError(message)
        return message

    def hint(self) -> str | None:
        """A likely cause, for a test that never passes and so allows no experiment."""
        self._cleared.clear()
        for (kind, folder), products in self._suspects().items():
            return self._about(kind, folder, products[0])
        return None

    def _suspects(self) -> dict[tuple[str, str], list[Path]]:
        """Old products by the kind and the folder of their sources, the most changed first."""
        found = defaultdict(list)
        for product in self._lab.old_files_read():
            kind = _kind_of_product(self._repo.root / product)
            if kind and not self._is_pinned(product):
                found[kind, self._home_of(product, kind)].append(product)
        if copies := self._lab.installed_copies():
            found["python", ""] = found["native", ""] = copies
        changes = {key: len(self._sources(self._changed, *key)) for key in found}
        ranked = sorted(found.keys() - self._cleared, key=lambda key: (-changes[key], key))
        return {key: sorted(found[key]) for key in ranked if changes[key]}

    def _home_of(self, product: Path, kind: str) -> str:
        """The nearest folder above a product that holds sources of its kind."""
        folders = (f"{folder}/" for folder in product.parents[:-1])
        return next((folder for folder in folders if (kind, folder) in self._homes), "")

    @cached_property
    def _homes(self) -> set[tuple[str, str]]:
        paths = map(PurePosixPath, self._sources(self._tracked))
        return {(_KINDS[p.suffix.lower()], f"{folder}/") for p in paths for folder in p.parents}

    def _about(self, kind: str, folder: str, product: Path) -> str:
        source = min(self._sources(self._changed, kind, folder))
        if product.suffix == ".py":
            return (
                f"The test imports an installed copy of the project, {product}, so changes to "
                f"{source} are not tested. Add --build 'pip install .', which installs each "
                "commit in its test folder."
            )
        return (
            f"The test uses {product} as you last built it, so changes to {source} are not "
            "tested. Add --build with the command that rebuilds it. If it is not built from this "
            "repository, name it with --copy."
        )

    def _sources(self, names: Iterable[str], kind: str | None = None, folder: str = "") -> set[str]:
        """The project's code among these files, less its tests."""
        wanted = {suffix for suffix, its in _KINDS.items() if kind in (None, its)}
        return {
            name
            for name in names
            if name.startswith(folder)
            and name[name.rfind(".") :].lower() in wanted
            and not _TEST_FILE.search(name)
        }

    @cached_property
    def _changed(self) -> set[str]:
        return self._unpinned(self._repo.git("diff-tree", "-z", "-r", "--name-only", *self._ends))

    @cached_property
    def _tracked(self) -> set[str]:
        return self._unpinned(self._repo.git("ls-tree", "-z", "-r", "--name-only", self._ends[1]))

    def _unpinned(self, output: str) -> set[str]:
        return {n for n in listed(output) if not (self._pinned and self._is_pinned(Path(n)))}

    def _is_pinned(self, name: Path) -> bool:
        return not self._pinned.isdisjoint([name, *name.parents])

    def _names(self, paths: Iterable[Path]) -> set[str]:
        return {os.path.relpath(path, self._repo.root) for path in paths}


def _kind_of_product(path: Path) -> str | None:
    if path.suffix in _PRODUCTS:
        return _PRODUCTS[path.suffix]
    with suppress(OSError), path.open("rb") as file:
        if file.read(4) in _NATIVE_STARTS:
            return "native"
    return None


def _tries(failure_rate: float) -> int:
    return min(math.ceil(math.log(_BY_CHANCE) / math.log(failure_rate)), _MOST_TRIES)
