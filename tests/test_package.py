"""What importing the package loads, and what it offers."""

import subprocess
import sys

import noisect


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_importing_loads_no_numpy():
    python("import noisect, sys; assert 'numpy' not in sys.modules")


def test_import_star_needs_no_extra():
    blocked = "import sys; sys.modules.update(cv2=None, PIL=None, numba=None, matplotlib=None)"
    python(f"{blocked}\nfrom noisect import *\nfind_change, channels.Z")


def test_every_listed_name_loads():
    assert {"locate", "find_root", "families"} <= set(dir(noisect))
    assert [name for name in dir(noisect) if not hasattr(noisect, name)] == []


def test_only_a_json_path_loads_its_library():
    reading = "from noisect.probes.readers.readings import Reading; Reading('metric')"
    python(f"import sys; {reading}; assert 'jsonpath' not in sys.modules")
