from webrec.jobs.running import Attempt, task
from webrec.tallies.models import Tally
from webrec.tallies.requesting import LIVE_TASK, VIDEO_TASK

_TALLIES = Tally.objects.select_related("catalogue", "index")


@task(VIDEO_TASK)
def count_video(attempt: Attempt) -> None:
    from webrec.tallies import videos

    videos.count_video(_TALLIES.get(job=attempt.job), attempt)


@task(LIVE_TASK)
def follow_camera(attempt: Attempt) -> None:
    from webrec.tallies import sessions

    sessions.run_session(_TALLIES.get(job=attempt.job), attempt)
