from webrec.jobs.running import Attempt, task
from webrec.measuring import calibrating
from webrec.measuring.models import Station


@task("calibrate")
def calibrate(attempt: Attempt) -> None:
    calibrating.calibrate(Station.objects.get(job=attempt.job), attempt)
