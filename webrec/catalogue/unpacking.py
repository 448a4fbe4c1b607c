"""An uploaded ZIP becomes files of its upload."""

from django.core.files.base import ContentFile
from django.template.defaultfilters import pluralize

from recognition import InputError
from recognition.reading import Member, open_bundle
from webrec.catalogue import describing, importing, uploading
from webrec.catalogue.models import SourceFile
from webrec.jobs.models import Job, Queue, State
from webrec.jobs.running import Attempt
from webrec.storage.storing import opened

Kind = SourceFile.Kind


def unpack(archive: SourceFile, attempt: Attempt) -> None:
    with opened(archive.file) as file, open_bundle(file, archive.name) as members:
        warning = members[0].bundle_warning if members else ""
        if export := importing.read_export(archive, members, attempt):
            members = [member for member in members if member.path not in export.paths]
        sources, refused = [], []
        for done, member in enumerate(members):
            attempt.progress("Unpacking", done / len(members))
            try:
                sources.append(_stored(archive, member, attempt))
            except InputError as error:
                refused.append(_refused(archive, member, error))
    catalogue, summary = archive.upload.catalogue, f"Unpacked {len(members):,} file{pluralize(len(members))}"
    with attempt.finishing():
        catalogue.begin_change()
        summary, warning = importing.save(catalogue, export) if export else (summary, warning)
        Job.objects.bulk_create([source.job for source in refused if source.job])
        uploading.enter_files([*refused, *sources], Queue.BATCH)
        uploading.note_unpacked(archive, summary, warning)
        describing.apply_rows_after_unpacking(archive.upload)


def _stored(archive: SourceFile, member: Member, attempt: Attempt) -> SourceFile:
    kind = uploading.kind_of(member.path)
    if kind == Kind.ARCHIVE:
        raise InputError(f"{member.path}: a ZIP inside a ZIP is not opened; upload it by itself")
    content = ContentFile(b"" if kind == Kind.OTHER else member.read())
    return uploading.store_file(archive.upload, member.path, content, attempt.files)


def _refused(archive: SourceFile, member: Member, error: InputError) -> SourceFile:
    source = SourceFile(upload=archive.upload, path=member.path, kind=Kind.OTHER)
    source.job = uploading.new_job(source, "read-model", Queue.BATCH)
    source.job.state, source.job.error = State.FAILED, str(error)
    return source
