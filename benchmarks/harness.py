"""Timing, memory measurement and the result table that the benchmarks share."""

import statistics
import sys
import time
import tracemalloc
from pathlib import Path

from ordina.core.runtime.resources import get_cpu_limit
from ordina.jobs.warmup import initialize_compute_process
from ordina.schemas.limits import Limits

DEFAULT_LIMITS = Limits()


def run_analysis(analysis, **request):
    """Return the result of a request in this process, with the default limits."""
    return analysis.plan(analysis.request(**request), DEFAULT_LIMITS).run().result


def measure_time(function, repeats=7, time_budget=5.0):
    """Return the median seconds of up to `repeats` calls, after one warm-up call.

    No call starts once `time_budget` seconds are spent. If only the warm-up call ran, its time is returned.
    """
    durations = []
    while len(durations) <= repeats and sum(durations) < time_budget:
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations[1:] or durations)


def measure_peak_allocation(function):
    """Return the peak bytes that `tracemalloc` traces during one call."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


def get_peak_memory(pid):
    """Return the peak resident set size of a process, in bytes. Linux only."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def reset_peak_memory(pid):
    """Set a process's peak resident set size to its current one. Linux only."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def format_duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


class ComparisonTable:
    """A Markdown table of speedups over peer implementations. Each row is printed when it is added."""

    def __init__(self):
        print("| Workload | Peer | Peer's time | Ordina's time | Speedup | Goal | Note |")
        print("|---|---|---|---|---|---|---|")

    def add_row(self, workload, peer_name, peer_seconds, seconds, goal=None, note=""):
        """Print the speedup `peer_seconds / seconds`, and mark it as missed if it is less than `goal`."""
        speedup = peer_seconds / seconds
        cells = [
            workload,
            peer_name,
            format_duration(peer_seconds),
            format_duration(seconds),
            f"{speedup:.{0 if speedup >= 20 else 2}f}×",
            "" if goal is None else f"{goal:g}×" + (" (missed)" if speedup < goal else ""),
            note,
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def run_sections(sections):
    """Call the functions in `sections` that the command line names, or all of them, with one `ComparisonTable`."""
    thread_count = get_cpu_limit()
    initialize_compute_process(thread_count)
    print(f"Ordina uses {thread_count} threads.\n")
    table = ComparisonTable()
    for name in sys.argv[1:] or sections:
        sections[name](table)
