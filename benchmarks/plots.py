"""The time that each output format adds to an NMDS request: `python -m benchmarks.plots`."""

from functools import partial

from benchmarks.harness import format_duration, measure_time
from benchmarks.payloads import encode_csv
from testkit.clients import run_server
from testkit.workloads import generate_community


def request_map(server, content, format_name):
    server.post_file(f"/v1/nmds?format={format_name}", content, metric="bray_curtis").raise_for_status()


def main():
    print("| Rows | JSON | Map as PNG | Map as SVG | Report |\n|---|---|---|---|---|")
    with run_server() as server:
        for row_count in (30, 1000):
            content = encode_csv(generate_community(row_count, 73).tolist())
            format_names = ("json", "png", "svg", "html")
            durations = [measure_time(partial(request_map, server, content, name)) for name in format_names]
            print(f"| {row_count:,} | {' | '.join(map(format_duration, durations))} |")


if __name__ == "__main__":
    main()
