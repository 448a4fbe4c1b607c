"""The `webrec` command. Each subcommand imports its libraries when it runs, so that `--help` is instant."""

import click

from webrec.cli.backup import backup, restore
from webrec.cli.copying import copy
from webrec.cli.measuring import calibrate, markers
from webrec.cli.order import order
from webrec.cli.outline import outline
from webrec.cli.password import password
from webrec.cli.recognize import recognize
from webrec.cli.samples import samples
from webrec.cli.serve import serve
from webrec.cli.services import first_account, sweeper, web, worker
from webrec.cli.terminal import print_any_name
from webrec.cli.train import compile_engine, train
from webrec.cli.watch import watch


@click.group()
@click.version_option(package_name="webrec")
def main() -> None:
    """Find flat parts in photos."""
    print_any_name()


main.add_command(order)
main.add_command(outline)
main.add_command(password)
main.add_command(recognize)
main.add_command(serve)
main.add_command(train)
main.add_command(watch)
main.add_command(compile_engine)
for command in (samples, web, worker, sweeper, first_account, backup, restore, markers, calibrate, copy):
    main.add_command(command)
