from typing import Any, cast

from django import forms
from django.contrib.auth import forms as auth_forms
from django.http import HttpRequest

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
        if self.errors:
            return self.cleaned_data
        request, name = cast(HttpRequest, self.request), self.cleaned_data["username"]
        throttling.count_try(request, name)
        cleaned = super().clean()
        throttling.forgive(name, request)
        return cleaned


def _confirm_password(request: HttpRequest, password: str) -> str:
    user = user_of(request)
    throttling.count_try(request, user.username)
    if not user.check_password(password):
        raise forms.ValidationError("That is not your password.")
    throttling.forgive(user.username, request)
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
    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(data)
        self.request = request

    def clean_email(self) -> str:
        throttling.count_try(self.request, self.cleaned_data["email"], "mail")
        return self.cleaned_data["email"]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What the token is for")


class TeamForm(forms.Form):
    name = forms.CharField(max_length=100)


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, initial=Role.REVIEWER)


class InvitationForm(RoleForm):
    note = forms.CharField(max_length=100, required=False, label="Who it is for", help_text="Only owners see this.")
