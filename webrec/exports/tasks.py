from webrec.exports import exporting
from webrec.exports.models import SceneExport
from webrec.jobs.running import Attempt, task
from webrec.jobs.sweeping import chore

chore(3600)(exporting.forget_old)


@task("export-scenes")
def export_scenes(attempt: Attempt) -> None:
    exporting.run(SceneExport.objects.get(job=attempt.job), attempt)
