"""`parallel_map` inside another `parallel_map`."""

import weakref

import numpy as np

from ordina.core.runtime.threads import get_thread_count, parallel_map


def test_nested_call_releases_its_results_while_the_pool_is_busy():
    def count_live_results(_):
        references = [weakref.ref(parallel_map(np.zeros, [1, 1])[0]) for _ in range(2000)]
        return sum(reference() is not None for reference in references)

    assert max(parallel_map(count_live_results, range(get_thread_count()))) < 10
