"""The user's git settings, as files of our own that a test may change, and that run no hook."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from noisect.probes.git.repository import git, listed

Setting = tuple[str, str | None]  # A key with no value means true.

# These describe the layout of the user's own repository, lead back to it, or start programs.
_LEFT_OUT = re.compile(
    r"core\.(worktree|bare|repositoryformatversion|hookspath|fsmonitor|sharedrepository)$"
    r"|(extensions|include|includeif|hook|maintenance)\.|init\.templatedir$|remote\..*\.pushurl$"
)
_QUIET: list[Setting] = [("core.fsmonitor", "false"), ("gc.auto", "0"), ("maintenance.auto", "0")]


class Settings:
    """What is in force for the repository at `git_dir`, with its included files read in."""

    def __init__(self, git_dir: Path) -> None:
        # The work tree is named, since the one in a submodule's settings may be gone.
        located = (f"--git-dir={git_dir}", f"--work-tree={git_dir}")
        fields = listed(git(git_dir, *located, "config", "--list", "-z", "--show-scope"))
        self._settings: list[tuple[str, Setting]] = []
        for scope, entry in zip(fields[::2], fields[1::2], strict=True):
            key, has_value, value = entry.partition("\n")
            self._settings.append((scope, (key, value if has_value else None)))

    def global_text(self) -> bytes:
        """A file to stand in for ~/.gitconfig."""
        return _text(self._kept("global"))

    def local_text(self, hooks: Path) -> bytes:
        """What to add to a clone's settings. It looks for hooks only in the folder `hooks`."""
        names = {key.rpartition(".")[0] for _, (key, _) in self._settings}
        ours = [("core.hooksPath", str(hooks)), *_QUIET]
        ours += [(f"{name}.enabled", "false") for name in names if name.startswith("hook.")]
        # A remote may be another repository of the user's.
        ours += [(f"{name}.pushurl", os.devnull) for name in names if name.startswith("remote.")]
        return _text([*self._kept("local", "worktree"), *ours])

    def _kept(self, *scopes: str) -> list[Setting]:
        inside = (setting for scope, setting in self._settings if scope in scopes)
        return [(key, value) for key, value in inside if not _LEFT_OUT.match(key)]


def _text(settings: Iterable[Setting]) -> bytes:
    """The syntax of git-config(1). Running `git config` would take a process for each key."""
    lines = []
    for key, value in settings:
        section, _, rest = key.partition(".")
        subsection, has_subsection, name = rest.rpartition(".")
        lines.append(f"[{section} {_quoted(subsection)}]" if has_subsection else f"[{section}]")
        lines.append(name if value is None else f"{name} = {_quoted(value)}")
    return os.fsencode("\n".join(lines) + "\n")


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
