"""The on-disk cache of compiled kernels."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numba as nb

from ordina.core.simd.target import get_cpu_features, get_cpu_name

_CORE_DIRECTORY = Path(__file__).parents[1]


@cache
def get_cache_root() -> Path:
    """Return a writable cache root. Numba requires write access, so a read-only cache is copied to a temporary one."""
    user_cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or f"{user_cache}/ordina/kernels").expanduser()
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        temporary_root = Path(tempfile.mkdtemp(prefix="ordina-kernels-"))
        atexit.register(shutil.rmtree, temporary_root, ignore_errors=True)
        for path in root.glob("*/*/*.nb?"):
            destination = temporary_root / path.relative_to(root)
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, destination)
        return temporary_root
    return root


@cache
def get_cache_directory() -> Path:
    """Return the cache directory for this version of `core` on this processor.

    Numba invalidates a kernel only when the kernel's own file changes, and would miss an edit to a helper in another
    file. The directory name is therefore a hash of all of `core`. It also covers the other parts of Numba's cache
    key, so that the presence of a file implies a cache hit.
    """
    target = _CORE_DIRECTORY, nb.__version__, sys.version_info[:2], get_cpu_name(), get_cpu_features()
    digest = hashlib.sha256(repr(target).encode())
    for path in sorted(_CORE_DIRECTORY.rglob("*.py")):
        digest.update(path.read_bytes())
    return get_cache_root() / digest.hexdigest()[:16]


@contextmanager
def use_cache_directory(directory: Path) -> Iterator[None]:
    """Point Numba's process-wide cache setting at `directory`, and restore it for the host program afterwards."""
    previous_directory = nb.config.CACHE_DIR
    nb.config.CACHE_DIR = str(directory)
    try:
        yield
    finally:
        nb.config.CACHE_DIR = previous_directory
