"""The compute process: a worker's child that runs jobs one at a time, and exits when the worker does."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import orjson

from ordina.analyses.catalog import ANALYSES
from ordina.core.errors import InputError
from ordina.core.runtime.progress import NamedArrays, OperationCancelledError, ProgressMonitor, use_progress_monitor
from ordina.jobs.errors import JOB_CRASHED, OUT_OF_MEMORY, STORAGE_FAILED
from ordina.jobs.files import JobFiles
from ordina.jobs.logs import configure_logging
from ordina.jobs.memory import get_memory_usage, release_free_memory
from ordina.jobs.problems import create_input_problem
from ordina.jobs.record import Completion, create_failure
from ordina.jobs.warmup import initialize_compute_process
from ordina.schemas.limits import Limits
from ordina.storage.errors import OBJECT_STORE_ERRORS
from ordina.storage.models import add_model_id, build_model
from ordina.storage.objects import ObjectStore
from ordina.storage.requests import plan_service_submission

logger = logging.getLogger("ordina.jobs.compute")

NICENESS = 10
PROGRESS_INTERVAL_SECONDS = 0.1
# No checkpoint is written before this job age, because recomputation costs less than the write.
MIN_CHECKPOINT_AGE_SECONDS = 0.3
# A stage is checkpointed only if computing it took this many times as long as the fastest checkpoint write.
MIN_COMPUTE_TO_WRITE_RATIO = 5
# After a job that leaves this much more memory resident, free memory is returned to the operating system.
MIN_RELEASED_BYTES = 2**23


class JobMonitor(ProgressMonitor):
    """Records a job's latest progress, and stores its checkpoints. Only a resumed job loads checkpoints."""

    def __init__(self, job_id: str, files: JobFiles, *, is_resumed: bool) -> None:
        self.job_id, self.files, self.is_resumed = job_id, files, is_resumed
        self.latest_progress: tuple[str, float, float | None] = ("reading", 0.0, None)
        self.start_time = time.monotonic()
        self.write_durations: list[float] = []

    def report_progress(self, stage: str, fraction: float, best_stress: float | None = None) -> None:
        self.latest_progress = stage, fraction, best_stress
        self.raise_if_cancelled()

    def load_or_compute_checkpoint(self, name: str, compute: Callable[[], NamedArrays]) -> NamedArrays:
        if self.is_resumed and (checkpoint := self.files.load_checkpoint(self.job_id, name)) is not None:
            return checkpoint
        stage_start = time.monotonic()
        arrays = compute()
        stage_end = time.monotonic()
        min_duration = MIN_COMPUTE_TO_WRITE_RATIO * min(self.write_durations, default=0)
        if stage_end - self.start_time >= MIN_CHECKPOINT_AGE_SECONDS and stage_end - stage_start >= min_duration:
            with suppress(*OBJECT_STORE_ERRORS):  # A checkpoint is optional.
                self.files.save_checkpoint(self.job_id, name, arrays)
            self.write_durations.append(time.monotonic() - stage_end)
        return arrays


def run_job(monitor: JobMonitor, analysis_name: str, limits: Limits) -> Completion:
    """Compute and store the job's result."""
    analysis = next(analysis for analysis in ANALYSES if analysis.name == analysis_name)
    job_id, files = monitor.job_id, monitor.files
    try:
        with use_progress_monitor(monitor):
            plan, saves_model = plan_service_submission(analysis, files.load_input(job_id), limits)
            monitor.report_progress("computing", 0.0)
            output = plan.run()
        completion = Completion(status="succeeded", best_stress=output.result.get("stress"))
        if saves_model:
            completion["model"] = files.stage_model(job_id, build_model(analysis, output))
            output = add_model_id(output, job_id)
        completion["result_bytes"] = files.save_result(job_id, output)
        return completion
    except OperationCancelledError:
        return {"status": "cancelled"}
    except InputError as error:
        failure = create_input_problem(error)
    except MemoryError:
        failure = OUT_OF_MEMORY
    except Exception as error:
        logger.exception("Job %s failed", job_id)
        failure = STORAGE_FAILED if isinstance(error, OBJECT_STORE_ERRORS) else JOB_CRASHED
    return create_failure(failure)


class WorkerChannel:
    """The pipe to the worker. A background thread receives commands and sends progress, so reporting never blocks."""

    def __init__(self, descriptor: int) -> None:
        self.connection = Connection(descriptor)
        self.commands: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self.monitor: JobMonitor | None = None
        self.lock = threading.Lock()
        threading.Thread(target=self._run_message_loop, daemon=True).start()

    def start_job(self, monitor: JobMonitor, baseline_bytes: int) -> None:
        """Report the memory in use before the job, from which the worker measures, and start reporting progress."""
        with self.lock:
            self.monitor = monitor
            self._send_message({"baseline_bytes": baseline_bytes})

    def send_completion(self, completion: Completion) -> None:
        with self.lock:
            self.monitor = None
            self._send_message({"completion": completion})

    def _send_message(self, message: dict[str, Any]) -> None:
        self.connection.send_bytes(orjson.dumps(message, option=orjson.OPT_SERIALIZE_NUMPY))

    def _handle_command(self, command: dict[str, Any]) -> None:
        if "cancel" not in command:
            self.commands.put(command)
        elif monitor := self.monitor:
            monitor.is_cancelled = True

    def _run_message_loop(self) -> None:
        sent_progress = None
        try:
            while True:
                if self.connection.poll(PROGRESS_INTERVAL_SECONDS):
                    self._handle_command(orjson.loads(self.connection.recv_bytes()))
                with self.lock:
                    if self.monitor and self.monitor.latest_progress is not sent_progress:
                        stage, fraction, best_stress = sent_progress = self.monitor.latest_progress
                        progress = {"stage": stage, "fraction": fraction, "best_stress": best_stress}
                        self._send_message({"progress": progress})
        finally:
            os._exit(0)  # The pipe is closed, so the worker has exited.


def main() -> None:
    # A service manager signals all processes at once. The worker requeues the job first, and then kills this process.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    configure_logging("warning")
    channel = WorkerChannel(int(sys.argv[1]))
    configuration = channel.commands.get()
    initialize_compute_process(configuration["thread_count"])
    # Requests have CPU priority over this process, and the kernel's OOM killer selects it first.
    os.nice(NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    files = JobFiles(ObjectStore(configuration["storage_location"], max_retries=50))
    limits = Limits(**configuration["limits"])
    while True:
        command = channel.commands.get()
        monitor = JobMonitor(command["job_id"], files, is_resumed=command["is_resumed"])
        channel.start_job(monitor, baseline_bytes := get_memory_usage())
        channel.send_completion(run_job(monitor, command["analysis"], limits))
        if get_memory_usage() > baseline_bytes + MIN_RELEASED_BYTES:
            release_free_memory()


if __name__ == "__main__":
    main()
