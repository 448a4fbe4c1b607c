"""The `webrec` command. Each subcommand imports its libraries when it runs, so that `--help` is instant."""

import click


@click.group()
@click.version_option(package_name="webrec")
def main() -> None:
    """Find flat parts in photos."""
