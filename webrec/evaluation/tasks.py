from webrec.evaluation import starting
from webrec.evaluation.models import Evaluation
from webrec.jobs.running import Attempt, task


@task(starting.TASK)
def evaluate(attempt: Attempt) -> None:
    from webrec.evaluation import running

    evaluations = Evaluation.objects.select_related("catalogue").prefetch_related("runs__index")
    running.take_turn(evaluations.get(job=attempt.job), attempt)
