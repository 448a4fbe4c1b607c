from webrec.copying import making
from webrec.copying.models import Copy
from webrec.jobs.running import Attempt, task


@task("copy")
def copy(attempt: Attempt) -> None:
    making.make(Copy.objects.get(job=attempt.job), attempt)
