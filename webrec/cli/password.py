"""`webrec password`: the way back in for someone whom neither mail nor an owner can help."""

from pathlib import Path

import click

from webrec.cli.installation import open_installation, set_up


@click.command()
@click.argument("username")
@click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default="data",
    envvar="WEBREC_DATA_DIR",
)
def password(username: str, data_dir: Path) -> None:
    """Set a new password for an account of the web app."""
    open_installation(data_dir)
    set_up()
    from django.contrib.auth.forms import SetPasswordForm

    from webrec.teams import throttling
    from webrec.teams.models import User

    user = User.objects.filter(username=username).first()
    if user is None:
        raise click.ClickException(f"there is no account named {username}; check the name and --data-dir")
    typed = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    form = SetPasswordForm(user, {"new_password1": typed, "new_password2": typed})
    if not form.is_valid():
        raise click.ClickException(" ".join(str(fault) for faults in form.errors.values() for fault in faults))
    form.save()
    throttling.forgive(username)
    click.echo(f"The password of {username} has been changed.")
