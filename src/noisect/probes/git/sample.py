"""A small repository with merges, in which one commit on a side branch makes a test flaky."""

import random
from pathlib import Path

from noisect.probes.git.repository import git

GOOD = "v1.0"
TEST = "test_tags.py"

_STEADY = '''\
def unique(tags):
    """The tags without repeats, in the order in which they first appear."""
    return list(dict.fromkeys(tags))
'''
# Python salts the hashes of strings anew in each process, and a set's order follows them.
_FLAKY = _STEADY.replace("dict.fromkeys", "set")
_CHECK = """\
from tags import unique

assert unique(["red", "green", "red"]) == ["red", "green"]
"""
_TOPICS = ("parser", "cache", "export", "search", "logging", "themes")
_STEPS = ("Add", "Extend", "Document", "Tidy", "Speed up", "Simplify")
_START = 1_700_000_000  # Any fixed date, so that the sample looks the same.


class _History:
    """Commits as a `git fast-import` stream, which needs one process and no configuration."""

    def __init__(self) -> None:
        self.stream: list[str] = []

    def commit(self, branch: str, subject: str, files: dict[str, str], *parents: int) -> int:
        mark = len(self.stream) + 1
        lines = [
            f"commit refs/heads/{branch}",
            f"mark :{mark}",
            f"committer noisect demo <demo@example.invalid> {_START + mark * 86400} +0000",
            f"data {len(subject)}\n{subject}",
            *(
                f"{word} :{parent}"
                for word, parent in zip(("from", "merge"), parents, strict=False)
            ),
            *(f"M 644 inline {name}\ndata {len(text)}\n{text}" for name, text in files.items()),
        ]
        self.stream.append("\n".join(lines) + "\n")
        return mark


def build_sample(root: Path, rng: random.Random) -> str:
    """Build the repository in an empty folder, and return the hash of the planted commit."""
    history = _History()
    main = first = history.commit("main", "Start", {"tags.py": _STEADY, TEST: _CHECK})
    planted_at = (rng.choice(_TOPICS), rng.choice(_STEPS[1:]))
    for topic in _TOPICS:
        side, files = main, {}
        for step in _STEPS:
            files[f"{topic}.txt"] = f"{step}\n"
            if (topic, step) == planted_at:
                files["tags.py"] = _FLAKY
            side = history.commit(topic, f"{step} the {topic} module", files, side)
            if (topic, step) == planted_at:
                planted = side
        for draft in ("Plan", "Announce"):
            main = history.commit("main", f"{draft} {topic}", {"NEWS": f"{draft} {topic}\n"}, main)
        main = history.commit("main", f"Merge branch '{topic}'", files, main, side)

    git(root, "init", "--quiet", "--initial-branch=main")
    ending = f"reset refs/tags/{GOOD}\nfrom :{first}\n\nget-mark :{planted}\n"
    culprit = git(root, "fast-import", "--quiet", feed="".join(history.stream) + ending)
    git(root, "reset", "--quiet", "--hard")
    return culprit
