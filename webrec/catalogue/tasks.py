from recognition import InputError
from webrec.catalogue import describing, enrolling, exporting, training, unpacking
from webrec.catalogue.models import Artefact, Export, SourceFile
from webrec.jobs.running import Attempt, task


def _source_of(attempt: Attempt) -> SourceFile:
    source = SourceFile.objects.select_related("upload__catalogue").get(job=attempt.job)
    if not source.file:
        raise InputError(f"{source.path}: it could not be taken out of its ZIP; upload it by itself")
    return source


@task("read-model")
def read_model(attempt: Attempt) -> None:
    enrolling.read_model(_source_of(attempt), attempt)


@task("preview-model")
def preview_model(attempt: Attempt) -> None:
    enrolling.read_model(_source_of(attempt), attempt, enrol=False)


@task("read-table")
def read_table(attempt: Attempt) -> None:
    describing.read_table(_source_of(attempt), attempt)


@task("unpack")
def unpack(attempt: Attempt) -> None:
    unpacking.unpack(_source_of(attempt), attempt)


@task("export")
def export(attempt: Attempt) -> None:
    exporting.export_catalogue(Export.objects.get(job=attempt.job), attempt)


@task("train")
def train(attempt: Attempt) -> None:
    training.train(Artefact.objects.select_related("index__catalogue").get(job=attempt.job), attempt)
