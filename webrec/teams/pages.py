from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webrec.teams.access import user_of
from webrec.teams.first_account import claim, team_to_claim
from webrec.teams.forms import FirstAccountForm, TokenForm
from webrec.teams.models import User
from webrec.teams.tokens import issue_token

sign_in = auth_views.LoginView.as_view(
    template_name="teams/sign_in.html", extra_context={"has_accounts": lambda: User.objects.exists()}
)


class PasswordChange(SuccessMessageMixin, auth_views.PasswordChangeView):
    template_name = "teams/password.html"
    success_url = reverse_lazy("account")
    success_message = "Your password has been changed."


@login_not_required
def first_account(request: HttpRequest, key: str) -> HttpResponse:
    team = team_to_claim(key)
    if team is None:
        return render(request, "teams/link_used.html", status=404)
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        claim(team, user, form.cleaned_data["team_name"])
        auth.login(request, user)
        return redirect("/")
    return render(request, "teams/first_account.html", {"form": form})


@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, form, secret = user_of(request), TokenForm(request.POST or None), None
    if form.is_valid():
        secret, form = issue_token(user, form.cleaned_data["name"]), TokenForm()
    context = {
        "form": form,
        "secret": secret,
        "tokens": user.tokens.order_by("-id"),
        "memberships": user.memberships.select_related("team"),
    }
    return render(request, "teams/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(user_of(request).tokens, pk=pk).delete()
    return redirect("account")
