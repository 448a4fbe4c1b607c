from webrec.jobs.running import Attempt, task
from webrec.orders import counts


@task(counts.TASK)
def count_order(attempt: Attempt) -> None:
    counts.run_count(attempt)
