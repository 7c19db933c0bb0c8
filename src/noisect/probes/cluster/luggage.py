"""The untracked files that go to workers. Ignored ones may be secret, and stay unless named."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from noisect.errors import NoisectError
from noisect.probes.git.folders.import_hook import is_environment
from noisect.probes.git.folders.relocation import Relocation
from noisect.probes.git.repository import Repository, listed
from noisect.probes.scripts import named, reached, text_of


@dataclass(frozen=True)
class Luggage:
    """By path from the root: `files` with their content and mode, and `environments` to link to."""

    files: dict[Path, tuple[bytes, int]]
    environments: dict[Path, Path]

    @classmethod
    def pack(cls, repo: Repository, words: Sequence[str], pinned: Sequence[Path]) -> Self:
        """What the command or --copy names, and the unignored files that its scripts lead to."""

        def files(*query: str) -> set[Path]:
            return {repo.root / name for name in listed(repo.git(*query))}

        tracked = files("ls-tree", "-z", "-r", "--name-only", "HEAD")
        unignored = files("ls-files", "-z", "--others", "--exclude-standard")
        unignored |= files("ls-files", "-z") - tracked
        allowed = unignored | (named(words, repo.cwd) - tracked)
        chosen, environments = set(), {}
        for path in reached(words, repo.cwd, allowed.__contains__):
            inside = [folder for folder in (path, *path.parents) if repo.root in folder.parents]
            if found := [f for f in inside if is_environment(str(f))]:
                if found[-1].name != ".git":
                    environments[found[-1].relative_to(repo.root)] = found[-1]
            elif inside and path.is_dir() and not any(path in file.parents for file in tracked):
                chosen |= {file for file in unignored if path in file.parents}
            elif inside and path in allowed and not _is_program(path):
                chosen.add(path)
        chosen |= {file for path in pinned for file in (path, *path.rglob("*"))}
        contents = {
            path.relative_to(repo.root): (path.read_bytes(), path.stat().st_mode)
            for path in chosen
            if path.is_file()
        }
        return cls(contents, environments)

    def unpack(self, root: Path, relocation: Relocation) -> None:
        for name in (*self.files, *self.environments):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).unlink(missing_ok=True)
        for name, (content, mode) in self.files.items():
            (root / name).write_bytes(relocation.content(content))
            (root / name).chmod(mode)
        for name, environment in self.environments.items():
            if not environment.exists():
                raise NoisectError(
                    f"The command uses {environment}, which is missing. Make it at that path on "
                    "every worker, or name a program on the workers' PATH."
                )
            (root / name).symlink_to(environment)


def _is_program(path: Path) -> bool:
    """A compiled program was built from the user's code, and must not stand in for a commit's."""
    return os.access(path, os.X_OK) and not text_of(path)
