"""Commits to search, and places in which to test them."""

from noisect.probes.git.checkouts import InPlace, Place, Worktrees
from noisect.probes.git.history import CommitRange, load_range
from noisect.probes.git.repository import Commit, Repository

__all__ = ["Commit", "CommitRange", "InPlace", "Place", "Repository", "Worktrees", "load_range"]
