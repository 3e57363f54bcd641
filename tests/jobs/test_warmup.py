"""The division of the kernels among compiler processes."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import pytest

from ordina.jobs import warmup


@pytest.mark.parametrize("process_count", [1, 2, 3, 8])
def test_each_uncached_kernel_is_compiled_once(monkeypatch, tmp_path, process_count):
    kernels = [mock.Mock(is_cached=index % 5 == 0) for index in range(23)]
    monkeypatch.setattr(warmup, "KERNELS", kernels)
    monkeypatch.setattr(warmup, "gc", mock.Mock())
    with ThreadPoolExecutor(process_count) as pool:
        list(pool.map(partial(warmup._compile_unclaimed_kernels, tmp_path, process_count), range(process_count)))
    assert [kernel.load_dispatcher.call_count for kernel in kernels] == [not kernel.is_cached for kernel in kernels]
