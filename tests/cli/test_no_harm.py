"""Nothing that a rough build and test do in their folder reaches the user's."""

import os
import subprocess
import sys
import venv

import pytest

from tests.repos import SETTINGS, Repo

NOISECT = [sys.executable, "-c", "from noisect.cli.main import main; main()"]
ROUGH = """
git stash -q; git stash pop -q; git stash clear; git tag -d good; git branch -D main side
git config user.email rough@example.invalid; git config --global alias.rough status
git add -Af; git commit -qm rough; git push -qf origin HEAD:refs/heads/rough
git reflog expire --expire=now --all; git gc -q --prune=now
(cd lib && git branch -D main; git config rough.key 1; echo rough >file)
for file in .env draft node_modules/*/* linked/* .venv/pyvenv.cfg; do echo rough >>"$file"; done
. ./.paths; echo rough >>"$CHECKOUT/draft"
python -c 'import site; open(site.getsitepackages()[0] + "/rough.pth", "w")'
rm -rf node_modules/* .venv/lib
"""


def everything_in(*folders):
    """Content, links and modes, less the journal."""
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {
        path: (
            path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes(),
            path.lstat().st_mode,
        )
        for path in paths
        if "/.git/noisect" not in str(path)
    }


@pytest.mark.parametrize("options", [[], ["--jobs=2", "--keep=2"]])
def test_the_repository_checkout_and_environments_stay_as_they_were(tmp_path, options):
    home = tmp_path / "home"
    library, repo = Repo(home / "library"), Repo(home / "project")
    library.commit("Start", {"file": "1"})
    repo.git("submodule", "add", str(library.path), "lib")
    ignored = ".env\n.paths\n.venv\nnode_modules\nlinked"
    commits = [repo.commit(f"c{n}", {"n": str(n), ".gitignore": ignored}) for n in range(4)]
    repo.git("tag", "good", commits[0])
    repo.git("branch", "side")
    repo.git("remote", "add", "origin", str(library.path))
    Repo(repo.path / "lib").commit("Unpushed")
    repo.write({"n": "stashed"})
    repo.git("stash")

    fire = f"#!/bin/sh\ntouch '{home}/fired'"
    hooks = ("post-checkout", "pre-commit", "reference-transaction")
    repo.write(
        {f"{folder}/{hook}": fire for folder in (".git/hooks", "../hooks") for hook in hooks}
    )
    settings = f"[core]\nhooksPath={home}/hooks\nfsmonitor={home}/hooks/pre-commit\n"
    settings += f'[hook "mine"]\nevent=post-checkout\ncommand={home}/hooks/pre-commit\n'
    repo.write({"../gitconfig": settings, ".paths": f"CHECKOUT='{repo.path}'"})
    repo.write({"n": "edited", "draft": "", ".env": "", "node_modules/tool/index.js": ""})
    venv.create(repo.path / ".venv", symlinks=True)
    venv.create(home / "active", symlinks=True)
    (repo.path / "linked").symlink_to(repo.path / "node_modules/tool")

    env = os.environ | SETTINGS | {"GIT_CONFIG_GLOBAL": str(home / "gitconfig")}
    env["PATH"] = f"{home}/active/bin:{env['PATH']}"
    before = everything_in(home)
    test = ["sh", "-c", f"{ROUGH}\n[ $(cat n) -lt 2 ]"]
    done = subprocess.run(
        [*NOISECT, "bisect", "--good=good", "--seed=0", *options, "--build", ROUGH, "--", *test],
        cwd=repo.path,
        env=env,
        capture_output=True,
        text=True,
    )
    assert commits[2] in done.stdout, done.stderr
    assert everything_in(home) == before
