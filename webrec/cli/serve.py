"""`webrec serve`: the web app and its workers, from one command."""

import threading
import time
from pathlib import Path

import click

from webrec.cli.installation import data_dir_option, open_installation, set_up
from webrec.cli.lan import lan_address, lan_option, open_to_lan
from webrec.cli.listening import listen
from webrec.cli.services import batch_workers_option, port_option, run


@click.command()
@port_option
@data_dir_option
@click.option("--demo", is_flag=True, help="Add a generated catalogue and scenes, once.")
@batch_workers_option
@lan_option
def serve(port: int, data_dir: Path, demo: bool, batch_workers: int, lan: str | None) -> None:
    """Run the web app and its workers on this machine, until Ctrl-C."""
    from webrec.server.engine import Engine

    engine = Engine()
    open_installation(data_dir)
    set_up()
    from django.conf import settings

    from webrec.demo.tasks import add_demo
    from webrec.jobs.supervising import worker_plan
    from webrec.teams.first_account import first_account_path, first_team

    port = listen("127.0.0.1", port)
    address = f"http://127.0.0.1:{port}"
    if demo:
        add_demo(first_team())
    click.echo(f"webrec is at {address}/ and keeps its data in {settings.DATA_DIR}. Ctrl-C stops it.")
    if lan:
        open_to_lan(lan_address(lan), port)
    if path := first_account_path():
        click.echo(f"\nMake the first account through this link, which works once:\n\n    {address}{path}\n")
    threading.Thread(target=_announce_readiness, args=[engine.compiled() < 1], daemon=True).start()
    run(worker_plan(batch_workers), engine.compiled, sweeping=True)


def _announce_readiness(is_compiling: bool) -> None:
    from recognition.compiling import COMPILING_TIME
    from webrec.jobs.models import Worker

    if is_compiling:
        click.echo(f"The first start compiles the engine, which takes {COMPILING_TIME}. The pages work meanwhile.")
    while Worker.readiness() != "ready":
        time.sleep(0.5)
    click.echo("The workers are ready.")
