"""Write the fixture `format-N/`: the store of a killed server, with jobs, data sets and models of each kind.

Run `python -m tests.jobs.generate_fixture`. Once a format is released its fixture is frozen; before that,
`--overwrite` replaces it. `answers.json` holds the jobs, and `probes`: requests with the fields that they must return.
"""

import io
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import reduce
from pathlib import Path

import numpy as np
import xlsxwriter

from ordina.io.serialization import FORMAT_VERSION
from ordina.server.routes.jobs import JOB_ANALYSES
from testkit.clients import run_server
from testkit.fleet import create_local_store
from tests.conftest import EXAMPLES
from tests.jobs.helpers import (
    DISJOINT_ROWS_BODY,
    MODEL_CASES,
    create_dataset,
    start_suspended_job,
    submit_job,
    wait_for_job,
)

TRIANGLE_BODY = {"observations": {"rows": [[0, 0], [3, 0], [3, 4]]}}
UPLOAD_FORM = {"files": {"file": b"id,a,b\nx,0,0\ny,3,0\nz,3,4\n"}, "data": {"metric": "manhattan"}}
# Later versions may add options, reword warnings and describe columns differently.
UNSTABLE_FIELDS = ("options", "warnings", "columns")
# Options that give a model further fitted state, by analysis.
MODEL_VARIANTS = [
    ("nmds", {"metric": "bray_curtis", "transform": ["sqrt", "wisconsin"], "min_column_occurrences": 12}),
    ("nmds", {"metric": "jaccard", "step_across": 0.6}),
    ("clusters", {"transform": "hellinger", "method": "complete", "clusters": 3}),
    ("neighbors", {"metric": "euclidean", "transform": ["clr"], "pseudocount": 1}),
    ("neighbors", {"metric": "correlation"}),
    ("neighbors", {"metric": "weighted_unifrac"}),
]


def create_upload_forms():
    """Return a form for each way in which a parsed file is stored."""
    array_file, workbook_file = io.BytesIO(), io.BytesIO()
    np.save(array_file, np.array([[0.5, 1], [3, 0], [3, 4.5], [8, 2]]))
    with xlsxwriter.Workbook(workbook_file) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([["id", "depth", "soil"], ["a", 1.5, "clay"], ["b", 4, "sand"], ["c", 9, "clay"]]):
            sheet.write_row(index, 0, row)
    examples = {path.stem: path.read_bytes() for path in EXAMPLES.glob("*.csv")}
    return [
        {"files": {"file": examples["meadows"], "metadata": examples["meadows_env"]}, "data": {"exclude": "thyme"}},
        {"files": {"file": examples["survey"]}},
        {"files": {"file": examples["drinks"]}, "data": {"input": "ranks"}},
        {"files": {"file": b"tea,milk,juice\nmilk,tea,juice\njuice,milk,tea\n"}, "data": {"input": "orderings"}},
        {"files": {"file": b",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n"}, "data": {"input": "dissimilarities"}},
        {"files": {"file": array_file.getvalue()}},
        {"files": {"file": workbook_file.getvalue()}},
    ]


def create_tree(table_text):
    """Return a caterpillar tree in Newick format, whose tips are the columns of a CSV table."""
    _, *names = table_text.splitlines()[0].split(",")
    return f"{reduce(lambda subtree, name: f'({subtree}:1,{name}:2)', names)};".encode()


def send_probe(server, probe):
    files = {name: text.encode() for name, text in probe.get("files", {}).items()}
    response = server.request(probe["method"], probe["path"], json=probe.get("json"), files=files or None)
    assert response.status_code == 200, (probe, response.text[:500])
    return response.json()


def record_probe(server, method, path, fields=None, **body):
    """Send a request, and return it with the `fields` of its response: by default all stable ones."""
    probe = {"method": method, "path": path, **body}
    response = send_probe(server, probe)
    return probe | {"expected": {name: response[name] for name in fields or response if name not in UNSTABLE_FIELDS}}


def store_datasets(server):
    json_inputs = [MODEL_CASES[f"nmds-{name}"].body for name in ("table", "mixed", "ranks", "matrix")]
    input_fields = ("observations", "rankings", "dissimilarities")
    forms = [{"json": {name: body[name] for name in input_fields if name in body}} for body in json_inputs]
    for form in forms + create_upload_forms():
        dataset_id = create_dataset(server, **form)["id"]
        yield record_probe(server, "GET", f"/v1/datasets/{dataset_id}")
        yield record_probe(server, "GET", f"/v1/datasets/{dataset_id}/rows")
        body = {"dataset": dataset_id, "method": "average", "clusters": 2}
        yield record_probe(server, "POST", "/v1/clusters", ["ids", "linkage"], json=body)


def store_models(server):
    for case in MODEL_CASES.values():
        path = f"/v1/models/{server.post_json(case.route, **case.body, save_model=True)['model_id']}"
        yield record_probe(server, "GET", path)
        yield record_probe(server, "POST", f"{path}/predict", json={"queries": case.queries})
    uploads = [("meadows", *variant) for variant in MODEL_VARIANTS]
    for file_name, analysis_name, options in [
        *uploads,
        ("survey", "clusters", {}),
        ("drinks", "nmds", {"input": "ranks"}),
    ]:
        content = (EXAMPLES / f"{file_name}.csv").read_text()
        tree = {"tree": create_tree(content)} if "unifrac" in options.get("metric", "") else {}
        response = server.post_file(f"/v1/{analysis_name}", content.encode(), tree, save_model="true", **options)
        assert response.status_code == 200, response.text[:500]
        files = {"queries": "\n".join(content.splitlines()[:3])}
        yield record_probe(server, "POST", f"/v1/models/{response.json()['model_id']}/predict", files=files)


def store_jobs(server):
    """Return the path of each job by name, and leave the compute process suspended."""
    paths = {
        "matrix": submit_job(server, TRIANGLE_BODY, "/v1/distances", **{"Idempotency-Key": "kept"}),
        "map": submit_job(server),
        "failed": submit_job(server, DISJOINT_ROWS_BODY, "/v1/clusters"),
    }
    for name, analysis in JOB_ANALYSES.items():
        paths[f"example {name}"] = submit_job(server, analysis.example, analysis.path)
    for path in paths.values():
        wait_for_job(server, path)
    paths["running"], _ = start_suspended_job(server, server.process)
    paths["queued"] = server.post("/v1/distances/jobs", **UPLOAD_FORM).headers["location"]
    dataset_id = create_dataset(server, files=UPLOAD_FORM["files"])["id"]
    paths["queued model"] = submit_job(server, {"dataset": dataset_id, "k": 1, "save_model": True}, "/v1/neighbors")
    server.delete(f"/v1/datasets/{dataset_id}")
    paths["cancelled"] = submit_job(server)
    server.post(f"{paths['cancelled']}/cancel")
    return paths


def main():
    fixture_directory = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    if fixture_directory.exists() and sys.argv[1:] != ["--overwrite"]:
        raise SystemExit(f"{fixture_directory} exists. If its format is not released, pass --overwrite.")
    with create_local_store() as settings, run_server(job_retention_seconds=1e10, **settings) as server:
        probes = [*store_datasets(server), *store_models(server)]
        paths = store_jobs(server)
        jobs = {name: server.get(path).json() for name, path in paths.items()}
        probes += [
            record_probe(server, "GET", job["links"]["result"]) for job in jobs.values() if job["status"] == "succeeded"
        ]
        answers = {"jobs": jobs, "map": server.get(f"{paths['map']}/result").json(), "probes": probes}
        server.process.kill()
        server.process.wait()
        shutil.rmtree(fixture_directory, ignore_errors=True)
        shutil.copytree(Path(settings["data_dir"], "jobs"), fixture_directory / "jobs")
        (fixture_directory / "answers.json").write_text(json.dumps(answers) + "\n")
        with closing(sqlite3.connect(Path(settings["data_dir"], "jobs.sqlite"))) as database:
            (fixture_directory / "jobs.sql").write_text("\n".join(database.iterdump()) + "\n")


if __name__ == "__main__":
    main()
