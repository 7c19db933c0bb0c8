"""Borrowing the user's HEAD for --in-place, and giving it back even after a kill."""

import json
import time
from pathlib import Path

from filelock import FileLock, Timeout

from noisect.errors import InputError
from noisect.probes.git.repository import GitError, Repository, git
from noisect.probes.git.staleness import outdate_products

DISCARDED = "refs/noisect/discarded"
_IDENTITY = ("-c", "user.name=noisect", "-c", "user.email=noisect@localhost")


class BorrowedHead:
    """The record belongs to the checkout, not to a search: any later search can act on it."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.record = repo.git_dir / "noisect-head.json"
        self._lock = FileLock(repo.git_dir / "noisect-head.lock", thread_local=False)
        self._home = self._commit = ""

    def borrow(self) -> None:
        self._acquire()
        try:
            self._require_clean()
            self._commit = self._repo.resolve("HEAD")
            self._home = self._repo.git("branch", "--show-current") or self._commit
        except BaseException:
            self._lock.release()
            raise

    def move(self, commit: str) -> None:
        # Written first, and naming both commits, since a kill may fall on either side of the move.
        draft = self.record.with_suffix(".new")
        draft.write_text(json.dumps({"home": self._home, "at": [self._commit, commit]}))
        draft.replace(self.record)
        self._set_edits_aside()
        self._check_out("--detach", commit)
        self._commit = commit

    def give_back(self) -> None:
        try:
            if self.record.exists():
                self._set_edits_aside()
                self._check_out(self._home)
                self.record.unlink()
        finally:
            self._lock.release()

    def recover(self) -> list[str]:
        self._acquire()
        try:
            left = json.loads(self.record.read_text())
            on_branch = self._repo.git("branch", "--show-current")
            untouched = not on_branch and self._repo.resolve("HEAD") in left["at"]
            if untouched:
                self._require_clean(f"A killed --in-place search left {left['home']}. ")
                self._check_out(left["home"])
            self.record.unlink()
        finally:
            self._lock.release()
        note = f"A killed --in-place search had moved HEAD. It is back at {left['home']}."
        return [note] if untouched else []

    def _acquire(self) -> None:
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                "Another noisect is already running with --in-place in this checkout. "
                "Wait for it, or stop it."
            ) from None

    def _require_clean(self, context: str = "") -> None:
        status = ("--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        if changes := self._repo.git(*status).splitlines():
            raise InputError(
                f"{context}The checkout has uncommitted changes (first: {changes[0][3:]}), and "
                "--in-place must switch commits in it. Commit them, or run `git stash`."
            )
        unfinished = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")
        if any((self._repo.git_dir / name).exists() for name in unfinished):
            raise InputError(
                "A merge, rebase or cherry-pick is under way in this checkout. "
                "Finish it, or leave out --in-place."
            )

    def _trees(self) -> list[Path]:
        root = self._repo.root
        if not (root / ".gitmodules").exists():
            return [root]
        found = self._repo.git("submodule", "foreach", "--quiet", "--recursive", "pwd")
        return [root, *map(Path, found.splitlines())]

    def _set_edits_aside(self) -> None:
        """Undo edits to tracked files. They may be the user's and not the test's: keep a copy."""
        for tree in self._trees():
            if edits := git(tree, *_IDENTITY, "stash", "create"):
                git(tree, *_IDENTITY, "update-ref", "--create-reflog", DISCARDED, edits)
                started = time.time()
                git(tree, "reset", "--quiet", "--hard")
                outdate_products(tree, started)

    def _check_out(self, *target: str) -> None:
        started = time.time()
        try:
            self._repo.git("checkout", "--quiet", "--no-overwrite-ignore", *target, "--")
            if (self._repo.root / ".gitmodules").exists():
                git(self._repo.root, "submodule", "update", "--recursive", "--checkout")
        except GitError as error:
            raise InputError(f"{error}\nPut that right, or leave out --in-place.") from None
        for tree in self._trees():
            outdate_products(tree, started)


def recover_head(repo: Repository) -> list[str]:
    """Undo what a killed --in-place search did to HEAD, and say so."""
    head = BorrowedHead(repo)
    return head.recover() if head.record.exists() else []
