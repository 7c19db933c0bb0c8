"""Find the culprit when every test can lie."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `noisect --help` never waits for NumPy.
__getattr__, __dir__, _NAMES = lazy_loader.attach_stub(__name__, __file__)

# `import *` must work without the vision extra.
_NEED_VISION = {"LocateResult", "Match", "PreparedImage", "locate", "read_image"}
__all__ = [name for name in _NAMES if name not in _NEED_VISION]
