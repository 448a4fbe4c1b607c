from webrec.jobs.running import Attempt, task
from webrec.prepared import Blank, Select
from webrec.scenes import recognizing, unpacking
from webrec.scenes.models import Archive, Explanation, Recognition

_recognitions = Select(Recognition.objects.select_related("scene__catalogue", "index").filter(job=Blank("job")))


@task("recognize")
def recognize(attempt: Attempt) -> None:
    if not (found := _recognitions(job=attempt.job.pk)) or found[0].scene.deleted_in:
        raise Recognition.DoesNotExist
    recognizing.run_recognition(found[0], attempt)


@task("explain")
def explain(attempt: Attempt) -> None:
    recognizing.run_explanation(Explanation.objects.get(job=attempt.job), attempt)


@task("unpack-scenes")
def unpack(attempt: Attempt) -> None:
    unpacking.unpack(Archive.objects.get(job=attempt.job), attempt)
