"""A job's objects in the object store. Only the job id passes through the queue.

| Key                               | Lifetime               |
|-----------------------------------|------------------------|
| <id>/work/input                   | Until the job finishes |
| <id>/work/stages/<version>/<name> | Until the job finishes |
| <id>/work/model/<document>        | Until the job finishes |
| <id>/result                       | Until the job expires  |
"""

from json import JSONDecodeError
from typing import Any

from ordina import __version__
from ordina.analyses.analysis import AnalysisOutput
from ordina.analyses.inputs.stored import StoredInput
from ordina.analyses.inputs.submission import Submission
from ordina.core.runtime.progress import NamedArrays
from ordina.io.serialization import estimate_loaded_bytes
from ordina.storage.objects import ObjectStore
from ordina.storage.resources import DOCUMENT_NAMES, ResourceContent, ResourceValues, get_document_key


class JobFiles:
    def __init__(self, objects: ObjectStore) -> None:
        self.objects = objects

    def save_input(self, job_id: str, submission: Submission) -> None:
        """The input includes a copy of any data set, so that the job survives the data set's deletion."""
        document: dict[str, Any] = {"json": submission.json, "fields": submission.fields, "files": submission.files}
        if submission.dataset:
            document["dataset"] = submission.dataset.export_state()
        self.objects.save_document(_get_input_key(job_id), document)

    def load_input(self, job_id: str) -> Submission:
        document = self.objects.load_document(_get_input_key(job_id))
        dataset = StoredInput.from_state(document["dataset"]) if "dataset" in document else None
        return Submission(document["json"], document["fields"], document["files"], dataset=dataset)

    def save_checkpoint(self, job_id: str, name: str, arrays: NamedArrays) -> None:
        self.objects.save_document(_get_checkpoint_key(job_id, name), arrays)

    def load_checkpoint(self, job_id: str, name: str) -> NamedArrays | None:
        """Return None if the checkpoint is missing, or was truncated by a power failure."""
        try:
            return self.objects.load_document(_get_checkpoint_key(job_id, name))
        except FileNotFoundError, EOFError, JSONDecodeError:
            return None

    def save_result(self, job_id: str, output: AnalysisOutput) -> int:
        """Returns the estimated bytes of memory that loading the result takes."""
        document = {"result": output.result, "drawing": output.drawing}
        return estimate_loaded_bytes(document, self.objects.save_document(_get_result_key(job_id), document))

    def load_result(self, job_id: str) -> AnalysisOutput:
        return AnalysisOutput(**self.objects.load_document(_get_result_key(job_id)))

    def stage_model(self, job_id: str, content: ResourceContent) -> ResourceValues:
        """Write a model's documents among the job's files, which are deleted if the job does not succeed."""
        values, chunks_by_name = content.serialize_documents()
        for name, chunks in chunks_by_name.items():
            self.objects.save_chunks(_get_staged_model_key(job_id, name), chunks)
        return values

    def copy_model(self, job_id: str) -> None:
        """Copy a staged model's documents to the keys of the resource whose id is `job_id`."""
        for name in DOCUMENT_NAMES:
            self.objects.copy_object(_get_staged_model_key(job_id, name), get_document_key(job_id, name))

    def delete_files(self, job_id: str, *, keep_result: bool = False) -> None:
        self.objects.delete_prefix(f"{job_id}/work" if keep_result else job_id)


def _get_input_key(job_id: str) -> str:
    return f"{job_id}/work/input"


def _get_result_key(job_id: str) -> str:
    return f"{job_id}/result"


def _get_staged_model_key(job_id: str, name: str) -> str:
    return f"{job_id}/work/model/{name}"


def _get_checkpoint_key(job_id: str, name: str) -> str:
    """The key includes the package version, because a checkpoint's contents may differ between versions."""
    return f"{job_id}/work/stages/{__version__}/{name}"
