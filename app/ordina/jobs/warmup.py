"""Initialization of a server or worker process, so that no request waits for the compiler."""

import atexit
import gc
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from ordina.analyses import catalog  # noqa: F401  (Importing the analyses registers their kernels.)
from ordina.core.runtime.kernel_cache import get_cache_root
from ordina.core.runtime.kernels import KERNELS
from ordina.core.runtime.threads import set_thread_count

logger = logging.getLogger(__name__)

MAX_COMPILER_PROCESSES = 8
LOG_INTERVAL_SECONDS = 5


def initialize_compute_process(thread_count: int) -> None:
    """Load every kernel, and configure BLAS and the garbage collector for the whole process."""
    set_thread_count(thread_count)
    os.environ["NUMBA_CACHE_DIR"] = str(get_cache_root())  # Child processes share this cache, even a temporary one.
    if not all(kernel.is_cached for kernel in KERNELS):
        _compile_in_parallel(min(thread_count, MAX_COMPILER_PROCESSES))
    for kernel in KERNELS:
        kernel.load_dispatcher()
    # `parallel_map` provides the parallelism, and the rounding of BLAS sums depends on the BLAS thread count.
    threadpool_limits(1)
    _reduce_garbage_collection()


def _reduce_garbage_collection() -> None:
    """Parsing and compiling allocate many objects, which the collector at its default threshold traverses often."""
    gc.freeze()
    gc.set_threshold(100_000)


def _compile_in_parallel(process_count: int) -> None:
    """Fill the kernel cache from several processes, because Numba's compiler holds a global lock."""
    logger.info("Compiling the kernels for this machine; later starts load them from the cache")
    with tempfile.TemporaryDirectory(prefix="ordina-claims-", ignore_cleanup_errors=True) as claim_directory:
        command = [sys.executable, "-P", "-m", __name__, claim_directory, str(process_count)]
        processes = [subprocess.Popen([*command, str(index)]) for index in range(process_count)]
        for process in processes:
            atexit.register(process.terminate)
        last_log_time = time.monotonic()
        while any(process.poll() is None for process in processes):
            time.sleep(0.05)
            if time.monotonic() > last_log_time + LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                logger.info("Compiled %d of %d kernels", sum(kernel.is_cached for kernel in KERNELS), len(KERNELS))


def _compile_unclaimed_kernels(claim_directory: Path, process_count: int, process_index: int) -> None:
    """Compile each uncached kernel for which this process is the first to create a file in `claim_directory`.

    Adjacent kernels share helpers, which a process compiles only once. So the kernels form a ring with one segment for
    each pair of processes, and the two traverse it from opposite ends.
    """
    _reduce_garbage_collection()
    start = len(KERNELS) * ((process_index + 1) // 2) // ((process_count + 1) // 2)
    for offset in range(len(KERNELS)):
        index = (start - 1 - offset if process_index % 2 else start + offset) % len(KERNELS)
        try:
            (claim_directory / str(index)).touch(exist_ok=False)
        except FileExistsError:
            continue
        if not KERNELS[index].is_cached:
            KERNELS[index].load_dispatcher()
    gc.freeze()  # Skips the final collection, which would delay the start.


if __name__ == "__main__":
    _compile_unclaimed_kernels(Path(sys.argv[1]), *map(int, sys.argv[2:]))
