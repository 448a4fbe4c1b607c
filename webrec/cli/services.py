"""`webrec web`, `webrec worker` and `webrec sweeper`: the parts of `webrec serve`, as processes of their own."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from webrec.cli.installation import data_dir_option, open_installation, set_up, wait_until_set_up
from webrec.cli.listening import listen

QUEUES = ("single", "batch", "training", "slow-training", "live")  # as jobs.models has them, which needs Django
TIDYING_SECONDS = 10

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)
batch_workers_option = click.option(
    "--batch-workers",
    type=click.IntRange(min=1),
    default=min(4, max(1, (os.cpu_count() or 1) - 1)),
    help="Processes for batches.  [default: one less than the cores, from 1 to 4]",
)
pulse_option = click.option(
    "--pulse",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to touch every second while all is well, for a health check.",
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port_option
@data_dir_option
def web(host: str, port: int, data_dir: Path) -> None:
    """Bring the database up to date, and run the web app alone."""
    open_installation(data_dir)
    set_up()
    from webrec.teams.models import User

    click.echo(f"webrec is at http://{host}:{listen(host, port)}/")
    if not User.objects.exists():
        click.echo("There is no account yet. `webrec first-account` prints the link that makes one.")
    run()


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice(QUEUES),
    multiple=True,
    help="Start one process, for this queue; repeat it for more.  [default: processes for every queue]",
)
@batch_workers_option
@data_dir_option
@pulse_option
def worker(queues: Sequence[str], batch_workers: int, data_dir: Path, pulse: Path | None) -> None:
    """Add workers to an installation, on any machine that reaches its database and stored files."""
    from webrec.server.engine import Engine

    engine = Engine()
    open_installation(data_dir, wait=True)
    wait_until_set_up()
    from webrec.jobs.supervising import worker_plan

    plan = [[queue] for queue in queues] or worker_plan(batch_workers)
    click.echo(f"Starting workers for: {', '.join('+'.join(each) for each in plan)}")
    run(plan, engine.compiled, pulse=pulse)


@click.command()
@data_dir_option
@pulse_option
def sweeper(data_dir: Path, pulse: Path | None) -> None:
    """Requeue the jobs of lost workers, send webhooks and empty the trash. An installation needs at least one."""
    open_installation(data_dir, wait=True)
    wait_until_set_up()
    click.echo("Sweeping.")
    run(sweeping=True, pulse=pulse)


@click.command("first-account")
@data_dir_option
def first_account(data_dir: Path) -> None:
    """Print the link that makes the first account. It works once."""
    open_installation(data_dir)
    set_up()
    from django.conf import settings

    from webrec.teams.first_account import first_account_path

    if not (path := first_account_path()):
        raise click.ClickException("the first account has been made already; an owner can invite others")
    click.echo(f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}")


def run(
    plan: Sequence[Sequence[str]] = (),
    compiled: Callable[[], float] = lambda: 1,
    sweeping: bool = False,
    pulse: Path | None = None,
) -> None:
    """Keep a worker for each list of queues, until this process is interrupted or terminated."""
    from django.utils.module_loading import autodiscover_modules

    from webrec.jobs.rounds import make_rounds
    from webrec.jobs.supervising import Supervisor
    from webrec.jobs.sweeping import CHORES, Sweeper
    from webrec.storage import storing

    with Supervisor(plan, compiled) as supervisor:
        duties: dict[Callable[[], None], float] = {supervisor.watch: 1, storing.tidy: TIDYING_SECONDS}
        if sweeping:
            autodiscover_modules("tasks")
            duties |= {Sweeper().sweep: 1, **CHORES}
        make_rounds(duties, pulse)
    os._exit(0)  # a normal exit would wait for requests that themselves wait for the workers
