"""Run NMDS on a file as a job, show a progress bar, and print the coordinates as CSV. Requires httpx.

python examples/submit_job.py examples/meadows.csv metric=bray_curtis transform=sqrt > map.csv
"""

import json
import os
import sys
from pathlib import Path

import httpx

BASE_URL = os.environ.get("ORDINA_URL", "http://localhost:8000")
API_KEY = os.environ.get("ORDINA_KEY")


def check_response(response):
    """Return `response`, or exit with the problem's `detail` if its status is 4xx or 5xx."""
    if response.is_error:
        sys.exit(json.loads(response.read())["detail"])
    return response


def print_progress(progress):
    bar = "#" * round(30 * progress["fraction"])
    stress = "" if progress["best_stress"] is None else f"stress {progress['best_stress']:.4f}"
    print(f"\r[{bar:30}] {progress['fraction']:4.0%} {progress['stage']:20} {stress}", end="", file=sys.stderr)


def main(input_path, *options):
    fields = {}
    for name, _, value in (option.partition("=") for option in options):
        fields.setdefault(name, []).append(value)
    headers = {"Authorization": f"Bearer {API_KEY}"} if API_KEY else {}
    with httpx.Client(base_url=BASE_URL, headers=headers, timeout=60) as client:
        response = client.post("/v1/nmds/jobs", files={"file": Path(input_path).read_bytes()}, data=fields)
        job_path = f"/v1/jobs/{check_response(response).json()['id']}"
        with client.stream("GET", f"{job_path}/events") as events:
            for line in check_response(events).iter_lines():
                if line.startswith("data:"):
                    print_progress(json.loads(line.removeprefix("data:"))["progress"])
        print(file=sys.stderr)
        print(check_response(client.get(f"{job_path}/result", params={"format": "csv"})).text, end="")


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
