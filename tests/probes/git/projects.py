"""Projects with awkward submodules, for the tests of the modes that move the user's checkout."""

from tests.repos import Repo


def numbered(path, count=3):
    """A repository whose file `n` holds the number of the commit."""
    repo = Repo(path)
    same = {"notes": "base\n", "lock": "old\n", ".gitignore": "*.env\n__pycache__/\n"}
    repo.commits = [repo.commit(f"Set {n}", {"n": str(n), **same}) for n in range(count)]
    return repo


def around(inner, path):
    """A project that pins its submodule `lib` to each commit of `inner`, and hides its state."""
    outer = Repo(path)
    outer.commit("Before", {"top": "-"})
    outer.git("submodule", "add", inner.path.as_uri(), "lib")
    outer.git("config", "--file", ".gitmodules", "submodule.lib.ignore", "all")
    outer.git("config", "diff.ignoreSubmodules", "all")
    outer.lib, outer.commits = Repo(path / "lib"), []
    for commit in inner.commits:
        outer.lib.git("checkout", "-q", commit)
        outer.commits.append(pin(outer))
    outer.lib.git("checkout", "-q", "main")
    outer.git("submodule", "update", "--init", "--recursive")
    return outer


def pin(outer):
    outer.git("update-index", "--cacheinfo", f"160000,{outer.lib.head},lib")
    return outer.commit("Pin")


def text(repo, name):
    return (repo.path / name).read_text()


def branch(repo):
    return repo.git("branch", "--show-current")
