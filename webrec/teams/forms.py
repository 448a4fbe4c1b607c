from django import forms
from django.contrib.auth.forms import UserCreationForm

from webrec.teams.models import User


class FirstAccountForm(UserCreationForm[User]):
    team_name = forms.CharField(max_length=100, initial="My team")

    class Meta:
        model = User
        fields = ("username",)
        help_texts = {"username": ""}  # noqa: RUF012


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What the token is for")
