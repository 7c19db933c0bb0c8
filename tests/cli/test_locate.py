"""`noisect locate` on files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from noisect.cli.main import noisect

SCENE = np.random.default_rng(0).integers(0, 256, (90, 120, 3), dtype=np.uint8)
PATCH = SCENE[30:46, 70:94]


def save(name, pixels):
    Image.fromarray(pixels).save(name)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("image.png", SCENE)
    save("patch.png", PATCH)


def locate(*arguments):
    return CliRunner().invoke(noisect, ["locate", "image.png", "patch.png", *arguments])


def in_fresh_python(prelude):
    script = f"import sys; {prelude}; from noisect.cli.main import main; main()"
    command = [sys.executable, "-c", script, "locate", "image.png", "patch.png"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_found_without_numba():
    done = in_fresh_python("sys.modules['numba'] = None")
    assert done.returncode == 0
    assert "row 30, column 70 (x=70, y=30), quality 1.000" in done.stdout


@pytest.mark.parametrize("module", ["cv2", "PIL"])
def test_missing_extra(module):
    done = in_fresh_python(f"sys.modules['{module}'] = None")
    assert done.returncode == 2
    assert "noisect[vision]" in done.stderr
    assert "Traceback" not in done.stderr


def test_absent():
    save("patch.png", PATCH[::-1, ::-1])
    done = locate()
    assert (done.exit_code, done.stdout[:10]) == (1, "Not found.")


def test_twins_are_ambiguous_and_all_lists_them():
    scene = SCENE.copy()
    scene[60:76, 5:29] = PATCH
    save("image.png", scene)
    done = locate()
    assert (done.exit_code, done.stdout.count("(x=")) == (3, 2)
    done = locate("--all", "--json")
    matches = [(match["row"], match["column"]) for match in json.loads(done.stdout)["matches"]]
    assert (done.exit_code, matches) == (0, [(30, 70), (60, 5)])


def test_threshold():
    save("patch.png", PATCH ^ 3)
    codes = [locate("--threshold", value).exit_code for value in ["90%", "1", "90", "nan"]]
    assert codes == [0, 1, 2, 2]


@pytest.mark.parametrize("image", ["RGB", "RGBA", "L", "I;16"])
@pytest.mark.parametrize("template", ["RGB", "RGBA", "L", "I;16"])
def test_files_need_not_be_saved_alike(image, template):
    for name, pixels, mode in [("image.png", SCENE, image), ("patch.png", PATCH, template)]:
        stored = np.array(Image.fromarray(pixels).convert("L" if mode == "I;16" else mode))
        if mode == "RGBA":
            stored[:5, :9] = 0
        save(name, stored.astype(np.uint16) * 257 if mode == "I;16" else stored)
    result = json.loads(locate("--json").stdout)
    assert result["culprit"] == [30, 70]
    assert result["quality"] > 0.99


def test_out_frames_the_match_and_changes_nothing_else():
    assert locate("--out", "marked.PNG").exit_code == 0
    with Image.open("marked.PNG") as picture:
        changed = (np.asarray(picture) != SCENE).any(axis=2)
    frame = np.zeros_like(changed)
    frame[26:50, 66:98] = True
    frame[30:46, 70:94] = False
    assert (changed == frame).all()


@pytest.mark.parametrize("out", ["marked.png", "marked.jpg", "marked.tif"])
def test_out_replaces_an_earlier_one(out):
    assert locate("--out", out).exit_code == 0
    framed = Path(out).read_bytes()
    save("patch.png", SCENE[:20, :20])
    assert locate("--out", out).exit_code == 0
    assert Path(out).read_bytes() != framed


@pytest.mark.parametrize(
    "out", ["image.png", "./patch.png", "link.png", "no/a.png", "a.txt", "holiday.png"]
)
def test_out_is_refused(out):
    save("holiday.png", SCENE[::-1])
    Path("link.png").symlink_to("image.png")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = locate("--out", out)
    assert done.exit_code == 2
    assert Path(out).name in done.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_files_in_the_wrong_order():
    done = CliRunner().invoke(noisect, ["locate", "patch.png", "image.png"])
    assert done.exit_code == 2
    assert "template" in done.stderr
    assert "Traceback" not in done.stderr
