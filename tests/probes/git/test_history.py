import pytest

from noisect.errors import InputError
from noisect.probes.git.history import load_range
from noisect.probes.git.repository import Repository
from tests.repos import Repo


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """root - base - m1 - merge - tip, with base - s1 - s2 - merge, and base - release."""
    repo = Repo(tmp_path_factory.mktemp("história") / "my project")
    at = {"root": repo.commit("root"), "base": repo.commit("base", {"lib/a": "0"})}
    repo.git("tag", "-a", "v1", "-m", "v1")
    repo.branch("release")
    at["release"] = repo.commit("release")
    repo.branch("side", "main")
    at["s1"] = repo.commit("s1", {"lib/a": "1"})
    at["s2"] = repo.commit("s2", {"notes": "1"})
    repo.git("checkout", "-q", "main")
    at["m1"] = repo.commit("m1", {"lib/b": "1"})
    at["merge"] = repo.merge("side")
    at["tip"] = repo.commit("tip é", {"readme": "1"})
    return repo, at


def load(story, good, bad="HEAD", cwd=".", **options):
    repo, at = story
    span = load_range(Repository.discover(repo.path / cwd), good, bad, **options)
    name = {commit: name for name, commit in at.items()}
    for index, commit in enumerate(span.commits):
        assert not set(span.parents[commit]) & set(span.commits[index:])
    graph = {name[c]: [name[p] for p in span.parents[c]] for c in span.commits}
    return graph, " ".join(span.notes)


@pytest.mark.parametrize("good", ["v1", "main~3", ":/^base", "release^"])
def test_whole_graph_from_any_spelling(story, good):
    graph, notes = load(story, [good])
    assert (next(iter(graph)), list(graph)[-1], notes) == ("base", "tip", "")
    assert graph == {
        "base": [],
        "m1": ["base"],
        "s1": ["base"],
        "s2": ["s1"],
        "merge": ["m1", "s2"],
        "tip": ["merge"],
    }


def test_first_parent(story):
    graph, _ = load(story, ["v1"], first_parent=True)
    assert graph == {"base": [], "m1": ["base"], "merge": ["m1"], "tip": ["merge"]}


def test_several_goods_start_from_the_nearest(story):
    assert list(load(story, ["main~2", "side", "v1"])[0]) == ["s2", "merge", "tip"]


def test_good_that_is_no_ancestor_starts_from_the_merge_base(story):
    graph, notes = load(story, ["release"])
    assert graph == load(story, ["v1"])[0]
    assert f"--good {story[1]['base'][:12]} --bad release" in notes


def test_merge_base_that_nobody_vouched_for_stays_a_suspect(tmp_path):
    repo = Repo(tmp_path)
    repo.commit("root")
    repo.branch("other")
    left = repo.commit("left")
    repo.branch("third", "main")
    right = repo.commit("right")
    bad, good = repo.merge(left, into="third"), repo.merge(right, into="other")
    assert set(load_range(Repository.discover(tmp_path), [good], bad).commits) == {left, right, bad}


@pytest.mark.parametrize(("cwd", "path"), [(".", "lib"), ("lib", ".")])
def test_pathspec_rewrites_parents_and_does_not_blame_the_tip(story, cwd, path):
    graph, notes = load(story, ["v1"], cwd=cwd, paths=[path])
    assert graph == {"base": [], "m1": ["base"], "s1": ["base"], "merge": ["m1", "s1"]}
    assert "stands in for HEAD" in notes


@pytest.mark.parametrize(
    ("good", "bad", "paths", "message"),
    [
        ("HEAD", "v1", [], "Swap them"),
        ("main", "HEAD", [], "same commit"),
        ("v9", "HEAD", [], "names no commit"),
        ("--all", "HEAD", [], "names no commit"),
        ("v1..HEAD", "HEAD", [], "names no commit"),
        ("^v1", "HEAD", [], "names no commit"),
        ("HEAD:readme", "HEAD", [], "names no commit"),
        ("v1", "HEAD", ["nowhere"], "No commit in the range touches nowhere"),
    ],
)
def test_bad_ranges(story, good, bad, paths, message):
    with pytest.raises(InputError, match=message):
        load(story, [good], bad, paths=paths)


def test_shallow_clone_works_only_where_the_range_is_whole(story, tmp_path):
    clone = Repository.discover(story[0].clone(tmp_path / "clone", "--depth=3").path)
    assert len(load_range(clone, ["HEAD~1"], "HEAD").commits) == 2
    for good in ("v1", "HEAD~2"):
        with pytest.raises(InputError, match="--unshallow"):
            load_range(clone, [good], "HEAD")


def test_outside_a_repository(tmp_path):
    with pytest.raises(InputError, match="not in a git checkout"):
        Repository.discover(tmp_path)


def test_describe(story):
    commit = Repository.discover(story[0].path).describe("HEAD")
    assert (commit.hash, commit.subject, commit.author) == (story[1]["tip"], "tip é", "Test")
