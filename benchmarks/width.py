"""The overhead of every interface and format, for every analysis and metric.

Usage: `python -m benchmarks.width [TEXT ...] [--all] [--rows N] [--growth]`

A combination is named like `nmds tall csv→json`, and runs if its name contains every TEXT, where `a,b` matches either.
Its overhead is its time divided by that of `Plan.run` alone. Without TEXT or `--all`, each case runs a rotating sample
of its combinations. `--growth` reports instead how the time of planning and running grows with the input.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import httpx

import ordina
from benchmarks.harness import format_duration, measure_time
from benchmarks.payloads import JSON_HEADERS
from benchmarks.width_cases import FILE_ENCODERS, generate_cases
from ordina.analyses.inputs.submission import Submission, plan_submission
from ordina.cli.flags import get_flag
from ordina.core.errors import InputError
from ordina.core.runtime.resources import get_cpu_limit
from ordina.jobs.warmup import initialize_compute_process
from ordina.library.execution import get_default_limits
from testkit.clients import run_server

SMOOTHING_SECONDS = 0.01  # Added to both terms of a ratio, so that negligible durations do not rank first.
SAMPLING_STEP = 7  # A prime, so that successive cases sample different combinations.
GROWTH_FACTOR = 10

measure_briefly = partial(measure_time, repeats=3, time_budget=0.2)


def send_request(server, method, path, **arguments):
    """Send a request, and receive and discard the whole response body."""
    with server.stream(method, path, **arguments) as response:
        if not response.is_success:
            raise httpx.HTTPError(f"{response.status_code} {response.read()[:300].decode()}")
        for _ in response.iter_raw():
            pass
    return response


def run_job(server, case, output_format):
    """Submit a job, wait for it, download its result and delete it."""
    arguments = {"content": case.json, "headers": JSON_HEADERS | {"prefer": "wait=600"}}
    job_path = send_request(server, "POST", f"{case.analysis.path}/jobs", **arguments).headers["location"]
    send_request(server, "GET", f"{job_path}/result?format={output_format}")
    server.delete(job_path)


def prepare_command(case, output_format, directory):
    """Write the case's files to `directory`, and return a function that runs the command on them."""
    command = [sys.executable, "-m", "ordina", case.analysis.name.replace("_", "-"), "--format", output_format]
    for name, content in case.encode_files("csv").items():
        (directory / name).write_bytes(content)
        command += [directory / name] if name == "file" else [get_flag(name), directory / name]
    command += [f"{get_flag(name)}={value}" for name, value in case.fields.items()]
    return partial(subprocess.run, command, capture_output=True, check=True)


def prepare_call(server, case, interface, output_format, directory):
    """Encode or store the input, and return a function that obtains the result through `interface`."""
    post = partial(send_request, server, "POST", f"{case.analysis.path}?format={output_format}")
    match interface:
        case "json":
            return partial(post, content=case.json, headers=JSON_HEADERS)
        case "job":
            return partial(run_job, server, case, output_format)
        case "python":
            function = getattr(ordina, case.analysis.function_name)
            return partial(function, case.get_python_input(), **case.fields, **case.further_files)
        case "command":
            return prepare_command(case, output_format, directory)
        case "dataset":
            fields = dict(case.fields)
            reading_fields = {"input": fields.pop("input")} if "input" in fields else {}
            files = {"file": case.encode_files("csv")["file"]}
            location = send_request(server, "POST", "/v1/datasets", files=files, data=reading_fields).headers[
                "location"
            ]
            parts = {"dataset": (None, location.rpartition("/")[2])} | case.further_files
            return partial(post, files=parts, data=fields)
        case file_format:
            return partial(post, files=case.encode_files(file_format), data=case.fields)


def list_combinations(case):
    """Return each interface with the cheapest output format, and JSON input with each other output format."""
    analysis = case.analysis
    cheapest_format = "npy" if "distances" in analysis.name else "json"
    if case.varies_metric:
        return [("json", cheapest_format)]
    # Metadata is joined by id, which `.npy` lacks.
    file_formats = [name for name in FILE_ENCODERS if name != "npy" or (case.is_numeric and not case.further_files)]
    interfaces = [
        "json",
        *["job"] * analysis.has_jobs,
        *[*file_formats, "dataset", "python", "command"] * analysis.takes_files,
    ]
    return [(interface, cheapest_format) for interface in interfaces] + [
        ("json", output_format) for output_format in analysis.formats if output_format != cheapest_format
    ]


def plan_case(case):
    return plan_submission(case.analysis, Submission(json=case.json), get_default_limits())


def matches_filters(name, filters):
    return all(any(text in name for text in alternatives.split(",")) for alternatives in filters)


def measure_overheads(server, filters, sampling_step, directory):
    """Yield the overhead, the name and the table cells of each selected combination. Failures are printed."""
    for case_index, case in enumerate(generate_cases()):
        compute_seconds, combinations = None, list_combinations(case)
        for index, (interface, output_format) in enumerate(combinations):
            name = f"{case.name} {interface}→{output_format}"
            is_sampled = case.varies_metric or (case_index + index) % sampling_step == 0
            if not (is_sampled and matches_filters(name, filters)):
                continue
            try:
                compute_seconds = compute_seconds or measure_briefly(plan_case(case).run)
                seconds = measure_briefly(prepare_call(server, case, interface, output_format, directory))
            except (InputError, httpx.HTTPError, subprocess.CalledProcessError) as error:
                print(f"Failed: {name}: {getattr(error, 'stderr', error)}", file=sys.stderr)
                continue
            overhead = (seconds + SMOOTHING_SECONDS) / (compute_seconds + SMOOTHING_SECONDS)
            yield overhead, name, [format_duration(compute_seconds), format_duration(seconds)]


def measure_growth(filters):
    """Yield the ratio of the times of each case and of one with `GROWTH_FACTOR` times fewer rows, or fewer columns."""
    for case in generate_cases():
        for axis in ("rows", "columns"):
            name = f"{case.name} {axis}"
            if matches_filters(name, filters) and (reduced := case.reduce_input(axis, GROWTH_FACTOR)):
                try:
                    durations = [measure_briefly(lambda each=each: plan_case(each).run()) for each in (reduced, case)]
                except InputError as error:
                    print(f"Failed: {name}: {error}", file=sys.stderr)
                    continue
                # Pairs grow with the square of the row count.
                expected_factor = GROWTH_FACTOR**2 if axis == "rows" else GROWTH_FACTOR
                yield durations[1] / durations[0] / expected_factor, name, list(map(format_duration, durations))


def print_ranking(measurements, headers, row_limit):
    measurements = sorted(measurements, reverse=True)
    print(f"| {' | '.join(headers)} |\n{'|---' * len(headers)}|")
    for ratio, name, cells in measurements[:row_limit]:
        print(f"| {' | '.join([name, *cells])} | {ratio:.2f}× |")
    if measurements:
        print(f"{len(measurements)} combinations; the median is {measurements[len(measurements) // 2][0]:.2f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="TEXT")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--rows", type=int, default=30, help="the number of table rows to print")
    arguments = parser.parse_args()
    initialize_compute_process(get_cpu_limit())
    warnings.simplefilter("ignore", ordina.ResultWarning)
    if arguments.growth:
        headers = ["Case", "Reduced input", "Whole input", "Growth ÷ that of pairs × columns"]
        print_ranking(measure_growth(arguments.filters), headers, arguments.rows)
        return
    sampling_step = 1 if arguments.all or arguments.filters else SAMPLING_STEP
    with run_server() as server, tempfile.TemporaryDirectory() as directory:
        measurements = list(measure_overheads(server, arguments.filters, sampling_step, Path(directory)))
    # A command's time is mostly the start of its process, which would fill the whole ranking.
    for is_command in (False, True):
        if selected := [entry for entry in measurements if ("command→" in entry[1]) == is_command]:
            row_limit = arguments.rows // 5 + 1 if is_command else arguments.rows
            print_ranking(selected, ["Combination", "Computation", "Total", "Overhead"], row_limit)


if __name__ == "__main__":
    main()
