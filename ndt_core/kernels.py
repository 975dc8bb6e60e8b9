"""How the inner loops are compiled and kept on disk, and a sort that they share."""

import hashlib
import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from ndt_core.arrays import Floats, Ints

_HOLDS_KERNELS = re.compile(rb"^(import numba|from numba|from ndt_core\.kernels import)", re.MULTILINE)


@cache
def _fingerprint(subpackage: str) -> str:
    """Of this file, of the vector operations, and of all the compiled code in a subpackage."""
    own = Path(__file__)
    files = (own, *own.parent.glob("training/lanes.py"), *sorted(own.with_name(subpackage).rglob("*.py")))
    sources = (file.read_bytes() for file in files)
    return hashlib.sha256(b"".join(filter(_HOLDS_KERNELS.search, sources))).hexdigest()[:8]


def _private_temporary_folder() -> Path:
    """A folder that only this user can write to, since numba runs the code that it finds there.

    It has a fixed name where that is safe, so that the next start need not compile again.
    """
    if sys.platform != "win32":
        folder = Path(tempfile.gettempdir(), f"tree-or-not-kernels-{os.getuid()}")
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            found = folder.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
                return folder
    return Path(tempfile.mkdtemp(prefix="tree-or-not-kernels-"))


def _kept_on_disk(**options: Any) -> Callable[[Any], Any]:
    """numba's cache notices a change in a function's own file, but not in the files of the functions that it calls.

    So the name that it is kept under holds their fingerprint, or an upgrade could go on running the old code.
    """

    def decorate(function: Any) -> Any:
        function.__qualname__ += "_" + _fingerprint(function.__module__.split(".")[1])
        jit = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        try:
            return jit(function)
        except RuntimeError:  # numba can write neither beside the package nor to the user's cache folder
            numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = str(_private_temporary_folder())
            return jit(function)

    return decorate


compiled = _kept_on_disk()
# For a function that makes no array. It counts no references, which in a loop over views is most of the work.
lean = _kept_on_disk(_nrt=False)
# The same, for functions that only compiled code calls.
_INNER: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inner = numba.njit(**_INNER)
inlined = numba.njit(forceinline=True, **_INNER)


@compiled
def sort_by_key(order: Ints, keys: Floats) -> None:
    """Sort `order` in place by `keys[order]`. This is Shell's sort, which compiles far sooner than NumPy's."""
    stride = len(order)
    while stride > 1:
        stride = (stride + 1) // 3
        for start in range(stride, len(order)):
            item, place = order[start], start
            while place >= stride and keys[order[place - stride]] > keys[item]:
                order[place], place = order[place - stride], place - stride
            order[place] = item
