"""The decorators that compile the inner loops with numba, and a sort that those loops share.

A *kernel* is a compiled function. Each takes one of four decorators:

- `compiled`: Python may call it, and it may make arrays.
- `lean`: Python may call it, but it makes no array.
- `inner`: only other kernels call it, and it makes no array.
- `inlined`: like `inner`, but its body is always copied into its caller.

The first two are kept on disk, and release Python's lock while they run. In all four, a division by zero gives
infinity or NaN as in NumPy, and no index is checked against its array's bounds.
"""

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

_IMPORTS_COMPILER = re.compile(rb"^(import numba|from numba|from ndt_core\.kernels import)", re.MULTILINE)


@cache
def _fingerprint(subpackage: str) -> str:
    """Return a short hash of the source files that a subpackage's kernels may be compiled from.

    These are the subpackage's files that hold kernels, this file, and `training/lanes.py`, whose vector operations
    are also used outside `training`.
    """
    this_file = Path(__file__)
    package = this_file.parent
    files = [this_file, *package.glob("training/lanes.py"), *sorted((package / subpackage).rglob("*.py"))]
    digest = hashlib.sha256()
    for file in files:
        source = file.read_bytes()
        if _IMPORTS_COMPILER.search(source):
            digest.update(source)
    return digest.hexdigest()[:8]


def _private_temporary_folder() -> Path:
    """Return a folder that only this user can write to, since numba runs the code that it finds there.

    The folder has a fixed name where that is safe, so that the next start need not compile again.
    """
    if sys.platform != "win32":
        folder = Path(tempfile.gettempdir(), f"tree-or-not-kernels-{os.getuid()}")
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            # Another user may have taken the name first, with a folder or with a link to one.
            status = folder.lstat()
            is_open_to_others = status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not is_open_to_others:
                return folder
    return Path(tempfile.mkdtemp(prefix="tree-or-not-kernels-"))


def _make_caching_decorator(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles a function with these numba options, and keeps the machine code on disk."""

    def decorate(function: Any) -> Any:
        # numba's cache notices a change in a function's own file, but not in the files of the functions that it calls.
        # So the name that the code is kept under holds their fingerprint, or an upgrade could go on running old code.
        subpackage = function.__module__.split(".")[1]
        function.__qualname__ += "_" + _fingerprint(subpackage)

        jit = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
        try:
            return jit(function)
        except RuntimeError:
            # numba can write neither beside the package nor to the user's cache folder.
            folder = str(_private_temporary_folder())
            numba.config.CACHE_DIR = folder
            os.environ["NUMBA_CACHE_DIR"] = folder
            return jit(function)

    return decorate


compiled = _make_caching_decorator()

# Without numba's runtime (`_nrt`) a function counts no references to arrays, which in a loop over views is most of the
# work. The price is that it cannot make an array.
lean = _make_caching_decorator(_nrt=False)

_INNER_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
inner = numba.njit(**_INNER_OPTIONS)
inlined = numba.njit(forceinline=True, **_INNER_OPTIONS)


@compiled
def sort_by_key(order: Ints, keys: Floats) -> None:
    """Sort `order` in place by `keys[order]`. This is Shell's sort, which compiles far sooner than NumPy's."""
    stride = len(order)
    while stride > 1:
        stride = (stride + 1) // 3
        # An insertion sort among the items that lie `stride` apart. The last round has a stride of 1.
        for start in range(stride, len(order)):
            item = order[start]
            position = start
            while position >= stride and keys[order[position - stride]] > keys[item]:
                order[position] = order[position - stride]
                position -= stride
            order[position] = item
