"""`webrec serve`: the web app and its workers, from one command."""

import os
import threading
import time
from pathlib import Path

import click

from webrec.cli.lan import admit, lan_address, lan_option, show_qr_link

THREADS = 16  # a request that waits for a result holds one


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="data",
    envvar="WEBREC_DATA_DIR",
    show_default=True,
    help="Where the database, the stored files and the secret key are kept.",
)
@click.option("--demo", is_flag=True, help="Add a generated catalogue and scenes, once.")
@click.option(
    "--batch-workers",
    type=click.IntRange(min=1),
    default=min(4, max(1, (os.cpu_count() or 1) - 1)),
    help="Processes for batches.  [default: one less than the cores, from 1 to 4]",
)
@lan_option
def serve(port: int, data_dir: Path, demo: bool, batch_workers: int, lan: str | None) -> None:
    """Run the web app and its workers on this machine, until Ctrl-C."""
    _set_up_django(data_dir)
    from django.conf import settings

    from webrec.demo.tasks import add_demo
    from webrec.jobs.supervising import supervise, worker_plan
    from webrec.teams.first_account import first_account_path, first_team

    port = _listen("127.0.0.1", port)
    address = f"http://127.0.0.1:{port}"
    if demo:
        add_demo(first_team())
    click.echo(f"webrec is at {address}/ and keeps its data in {settings.DATA_DIR}. Ctrl-C stops it.")
    if lan:
        host = lan_address(lan)
        admit(host, _listen(host, port))
        show_qr_link(f"http://{host}:{port}")
    if path := first_account_path():
        click.echo(f"\nMake the first account through this link, which works once:\n\n    {address}{path}\n")
    threading.Thread(target=_announce_readiness, daemon=True).start()
    supervise(worker_plan(batch_workers))


def _announce_readiness() -> None:
    from webrec.jobs.models import Worker

    click.echo("Starting the workers. The first start compiles the engine, which takes a minute or so.")
    while Worker.readiness() != "ready":
        time.sleep(0.5)
    click.echo("The workers are ready.")


def _set_up_django(data_dir: Path) -> None:
    import django
    from django.core.management import call_command

    os.environ.update(DJANGO_SETTINGS_MODULE="webrec.settings", WEBREC_DATA_DIR=str(data_dir.resolve()))
    try:
        django.setup()
        call_command("migrate", verbosity=0)
    except OSError as error:
        raise click.ClickException(f"{data_dir}: {error.strerror}; choose another folder with --data-dir") from error
    except django.db.OperationalError as error:
        raise click.ClickException(f"the database cannot be opened: {error}") from error


def _listen(host: str, port: int) -> int:
    import waitress
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application

    application = get_wsgi_application()
    try:
        server = waitress.create_server(
            application, host=host, port=port, threads=THREADS, max_request_body_size=settings.MAX_UPLOAD_BYTES
        )
    except OSError as error:
        raise click.ClickException(f"{host}, port {port}: {error.strerror}; choose another with --port") from error
    threading.Thread(target=server.run, daemon=True).start()
    return int(server.effective_port)
