from webrec.jobs.running import Attempt, task
from webrec.scenes import unpacking
from webrec.scenes.models import Archive, Explanation, Recognition

_RECOGNITIONS = Recognition.objects.select_related("scene__catalogue", "index").filter(scene__deleted_in=None)


@task("recognize")
def recognize(attempt: Attempt) -> None:
    from webrec.scenes import recognizing  # it brings numba, which the sweeper does without

    recognizing.run_recognition(_RECOGNITIONS.get(job=attempt.job), attempt)


@task("explain")
def explain(attempt: Attempt) -> None:
    from webrec.scenes import recognizing

    recognizing.run_explanation(Explanation.objects.get(job=attempt.job), attempt)


@task("unpack-scenes")
def unpack(attempt: Attempt) -> None:
    unpacking.unpack(Archive.objects.get(job=attempt.job), attempt)
