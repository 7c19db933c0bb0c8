"""Testing commits in the user's own checkout."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import monotonic
from typing import Self

from noisect.errors import InputError, NoisectError
from noisect.probes.git.checkout.head import recover_head, require_clean
from noisect.probes.git.checkout.trees import all_trees, operation_under_way, position
from noisect.probes.git.checkout.undoing import WHERE_COPIES_ARE, can_undo, discard
from noisect.probes.git.checkout.visiting import IN_PLACE_RECORD, Visitor
from noisect.probes.git.checkout.watch import DisturbedError, Watch
from noisect.probes.git.repository import GitError, Repository
from noisect.probes.git.staleness import checkout_environment
from noisect.probes.places import Builder, Place, in_shell

# Runs a command for at most $0 seconds, and succeeds whatever becomes of it.
_FOR_ITS_EFFECTS = '"$@" & run=$!; (sleep "$0"; kill -9 "$run") & wait "$run"; exit 0'
# A rerun may hang, so it gets this many times as long as the first run took, and these seconds.
_RERUN_FACTOR, _RERUN_MARGIN = 2, 5


class InPlace:
    """The user's own checkout, for one test at a time.

    HEAD is put back at the end, unless the user has begun to work where it stands.
    """

    def __init__(
        self,
        repo: Repository,
        command: Sequence[str],
        build: str | None = None,
        *,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._repo, self._say = repo, say
        self._visitor = Visitor(repo, IN_PLACE_RECORD)
        self._place = Place(list(command), repo.cwd, checkout_environment(), in_shell(build))
        self._turn = threading.Lock()
        self._commit: str | None = None
        self._spoiled = self._has_left = self._said_undone = False

    def __enter__(self) -> Self:
        for note in recover_head(self._repo):
            self._say(note)
        with ExitStack() as stack:
            stack.enter_context(self._visitor)
            if operation := next(filter(None, map(operation_under_way, all_trees(self._repo))), ""):
                raise InputError(f"{operation} Or leave out --in-place.")
            self._watch = Watch(self._repo, self._say)
            require_clean(self._repo)
            self._home = position(self._repo)
            self._visitor.set_out(self._home.name)
            self._release = stack.pop_all()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._release:
            if not self._has_left or isinstance(error, DisturbedError):
                return
            try:
                self._tidy()
                with self._explained():
                    self._visitor.go_home()
            except NoisectError as obstacle:
                if error is None:
                    raise
                self._say(f"Cannot go back to {self._home}. {obstacle}")

    def ready(self) -> set[str]:
        return {self._commit} if self._commit else set()

    @contextmanager
    def at(self, commit: str, builder: Builder | None = None) -> Iterator[Place]:
        with self._turn:
            if commit != self._commit or self._spoiled:
                self._commit = None
                self._prepare(commit, builder)
                self._commit = commit
            started = monotonic()
            yield self._place
            rerun = builder and self._rerun(builder, self._place.argv, started)
            self._spoiled = self._watch.review("test", rerun)

    @contextmanager
    def unbuilt(self, commit: str) -> Iterator[Place]:
        """The commit's files, for an experiment. The next test builds anew."""
        with self.at(commit) as place:
            self._commit = None
            yield place

    def _prepare(self, commit: str, builder: Builder | None) -> None:
        self._tidy()
        self._has_left = True
        try:
            with self._explained():
                self._visitor.visit(commit)
        except InputError:
            self._watch = Watch(self._repo, self._say)  # Half a switch is no work of the user's.
            raise
        self._watch.moved_to(commit)
        self._place.cwd.mkdir(parents=True, exist_ok=True)
        if builder and self._place.build:
            started = monotonic()
            try:
                builder(self._place)
            except Exception:
                self._watch.review("build", self._rerun(builder, self._place.build, started))
                raise
            self._watch.review("build", lambda: builder(self._place))

    def _rerun(self, builder: Builder, argv: Sequence[str], started: float) -> Callable[[], None]:
        """Run as a build is, a command is logged and ended with the search, and gives no answer."""
        seconds = math.ceil(_RERUN_FACTOR * (monotonic() - started) + _RERUN_MARGIN)
        limited = [*in_shell(_FOR_ITS_EFFECTS), str(seconds), *argv]
        return lambda: builder(replace(self._place, build=limited))

    def _tidy(self) -> None:
        """Undo what tests and builds did to tracked files. Any other change stops the search."""
        self._watch.review()
        if not (edits := self._watch.edits_by_tests):
            return
        if blocked := next((edit for edit in edits if not can_undo(edit)), None):
            raise DisturbedError(f"Other files are in the place of {blocked.path}. Move them away.")
        discard(edits)
        self._watch.review()
        if not self._said_undone:
            self._say(f"What tests write to tracked files is undone. {WHERE_COPIES_ARE}")
            self._said_undone = True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (GitError, InputError) as error:
            raise InputError(
                f"{error}\nPut that right, or leave out --in-place. "
                f"The search set out from {self._home}."
            ) from None
