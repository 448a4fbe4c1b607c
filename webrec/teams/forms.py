from smtplib import SMTPResponseException
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.core import mail
from django.core.mail.message import sanitize_address
from django.http import HttpRequest
from django.template.loader import render_to_string

from webrec.teams import throttling
from webrec.teams.access import user_of
from webrec.teams.models import Role, User


class NewAccountForm(auth_forms.UserCreationForm[User]):
    class Meta:
        model = User
        fields = ("username",)
        help_texts = {"username": ""}  # noqa: RUF012


class FirstAccountForm(NewAccountForm):
    team_name = forms.CharField(max_length=100, initial="My team")


class SignInForm(auth_forms.AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        with throttling.one_at_a_time:
            cleaned = super().clean()
        if self.user_cache:
            throttling.forgive(cleaned["username"], self.request)
        return cleaned


def _confirm_password(request: HttpRequest, password: str) -> str:
    if not SignInForm(request, {"username": user_of(request).username, "password": password}).is_valid():
        raise forms.ValidationError("That is not your password.")
    return password


class PasswordChangeForm(auth_forms.PasswordChangeForm):
    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(user_of(request), data)
        self.request = request

    def clean_old_password(self) -> str:
        return _confirm_password(self.request, self.cleaned_data["old_password"])


class EmailForm(forms.Form):
    """It asks for the password, since whoever sets the address can then reset it."""

    email = forms.EmailField(required=False, max_length=254, label="Email address")
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))

    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(data, initial={"email": user_of(request).email})
        self.request = request

    def clean_password(self) -> str:
        return _confirm_password(self.request, self.cleaned_data["password"])


class ForgottenPasswordForm(auth_forms.PasswordResetForm):
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Raises OSError if the mail is refused. The server is asked about any address, whether an account has it
        or not, so that its refusal does not tell which have one."""
        with mail.get_connection() as self._server:
            if smtp := getattr(self._server, "connection", None):
                steps = (smtp.mail, settings.DEFAULT_FROM_EMAIL), (smtp.rcpt, self.cleaned_data["email"])
                smtp.ehlo_or_helo_if_needed()
                for command, address in steps:
                    code, reason = command(sanitize_address(address, "utf-8"))
                    if code // 100 != 2:
                        raise SMTPResponseException(code, reason)
                smtp.rset()
            super().save(*args, **kwargs)

    def send_mail(self, *arguments: Any, **_: Any) -> None:
        """Django's own would only log a failure."""
        subject, body, context, sender, to = arguments
        texts = render_to_string(subject, context).strip(), render_to_string(body, context)
        mail.send_mail(*texts, sender, [to], connection=self._server)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What the token is for")


class TeamForm(forms.Form):
    name = forms.CharField(max_length=100)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, initial=Role.REVIEWER)


class InvitationForm(RoleForm):
    note = forms.CharField(max_length=100, required=False, label="Who it is for", help_text="Only owners see this.")
