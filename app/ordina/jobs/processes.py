"""The worker's side of compute processes. A job in its own process can always be killed, and crashes alone."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from typing import Any

import orjson
import psutil

from ordina.jobs.memory import MEMORY_TOLERANCE_BYTES, get_memory_usage
from ordina.schemas.limits import Limits

CANCEL_TIMEOUT_SECONDS = 0.4
MEMORY_CHECK_INTERVAL_SECONDS = 0.02


class ComputeProcess:
    """A child process that runs `ordina.jobs.compute`, and exchanges JSON messages with it over a pipe."""

    def __init__(self, configuration: dict[str, Any]) -> None:
        self.connection, child_connection = Pipe()
        with child_connection:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ordina.jobs.compute", str(child_connection.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[child_connection.fileno()],
                process_group=0,  # Ctrl-C must reach only the worker, which requeues its jobs first.
            )
        self.is_busy = False
        self.max_memory_bytes: int = configuration["limits"]["max_memory_bytes"]
        self.exceeded_memory_limit = False
        self._job_finished = threading.Event()
        self._send_command(configuration)

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def start_job(self, job_id: str, analysis_name: str, *, is_resumed: bool) -> None:
        self.is_busy, self._job_finished = True, threading.Event()
        self._send_command({"job_id": job_id, "analysis": analysis_name, "is_resumed": is_resumed})

    def _send_command(self, command: dict[str, Any]) -> None:
        with suppress(ConnectionError):  # The next `receive_messages` call reports the exit code.
            self.connection.send_bytes(orjson.dumps(command))

    def receive_messages(self, timeout_seconds: float) -> dict[str, Any]:
        """Return all pending messages, merged: `baseline_bytes`, `progress` and `completion`, and any `exit_code`."""
        messages: dict[str, Any] = {}
        try:
            while self.connection.poll(0 if messages else timeout_seconds):
                messages |= orjson.loads(self.connection.recv_bytes())
        except EOFError, OSError:
            messages["exit_code"] = self.process.wait()
        self.is_busy = "completion" not in messages
        if not self.is_busy or "exit_code" in messages:
            self._job_finished.set()
        elif "baseline_bytes" in messages:
            arguments = messages["baseline_bytes"], self._job_finished
            threading.Thread(target=self._enforce_memory_limit, args=arguments, daemon=True).start()
        return messages

    def _enforce_memory_limit(self, baseline_bytes: int, job_finished: threading.Event) -> None:
        """Kill the process if the job adds more than `max_memory_bytes` to `baseline_bytes`.

        The parent measures, because a thread of the child could not run while a large allocation holds the GIL.
        """
        threshold = baseline_bytes + self.max_memory_bytes + MEMORY_TOLERANCE_BYTES
        with suppress(psutil.Error):  # The process has exited.
            process = psutil.Process(self.process.pid)
            while not job_finished.wait(MEMORY_CHECK_INTERVAL_SECONDS):
                if get_memory_usage(process) > threshold:
                    self.exceeded_memory_limit = True
                    self.process.kill()

    def cancel_job(self) -> None:
        """Request cooperative cancellation, which avoids starting a new process. On timeout, `is_busy` stays True."""
        deadline = time.monotonic() + CANCEL_TIMEOUT_SECONDS
        self._send_command({"cancel": True})
        while self.is_busy and self.is_alive and (remaining_seconds := deadline - time.monotonic()) > 0:
            self.receive_messages(remaining_seconds)

    def kill(self) -> None:
        self._job_finished.set()
        self.process.kill()
        self.process.wait()
        self.connection.close()


class ComputeProcessPool:
    """Idle compute processes with their kernels loaded, so that a job starts without delay."""

    def __init__(self, storage_location: str, limits: Limits, thread_count: int) -> None:
        self.configuration = {
            "storage_location": storage_location,
            "limits": limits.model_dump(include=set(Limits.model_fields)),
            "thread_count": thread_count,
        }
        self.idle_processes: list[ComputeProcess] = []
        self.lock = threading.RLock()
        self.is_closed = False

    @contextmanager
    def acquire_process(self) -> Iterator[ComputeProcess]:
        """On exit, an unfinished job is cancelled, and the process is killed if it does not respond."""
        with self.lock:
            self.ensure_idle_process()
            process = self.idle_processes.pop()
        try:
            yield process
        finally:
            if process.is_busy:
                process.cancel_job()
            with self.lock:
                if process.is_busy or self.is_closed:
                    process.kill()
                    self.ensure_idle_process()
                else:
                    self.idle_processes.append(process)

    def ensure_idle_process(self) -> None:
        with self.lock:
            self.idle_processes = [process for process in self.idle_processes if process.is_alive]
            if not self.idle_processes and not self.is_closed:
                self.idle_processes.append(ComputeProcess(self.configuration))

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            while self.idle_processes:
                self.idle_processes.pop().kill()
