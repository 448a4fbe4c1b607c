from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webrec.teams.access import user_of
from webrec.teams.first_account import claim, team_to_claim
from webrec.teams.forms import EmailForm, FirstAccountForm, SignInForm, TokenForm
from webrec.teams.models import User
from webrec.teams.repeats import ShownOnce
from webrec.teams.tokens import issue_token


class SignIn(auth_views.LoginView):
    template_name = "teams/sign_in.html"
    form_class = SignInForm
    extra_context = {"has_accounts": lambda: User.objects.exists()}  # noqa: RUF012


@login_not_required
def first_account(request: HttpRequest, key: str) -> HttpResponse:
    team = team_to_claim(key)
    if team is None:
        return render(request, "teams/link_used.html", status=404)
    form = FirstAccountForm(request.POST or None)
    if form.is_valid():
        user = form.save(commit=False)
        claim(team, user, form.cleaned_data["team_name"])
        auth.login(request, user, settings.AUTHENTICATION_BACKENDS[-1])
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
        "has_mail": settings.HAS_MAIL,
        "tokens": user.tokens.order_by("-id"),
        "memberships": user.memberships.select_related("team"),
    }
    page = render(request, "teams/account.html", context)
    return ShownOnce(page, then=request.path) if secret else page


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(user_of(request).tokens, pk=pk).delete()
    return redirect("account")


def email(request: HttpRequest) -> HttpResponse:
    if not settings.HAS_MAIL:
        raise Http404
    form = EmailForm(request, request.POST or None)
    if form.is_valid():
        User.objects.filter(pk=user_of(request).pk).update(email=form.cleaned_data["email"])
        messages.success(request, "Saved.")
        return redirect("account")
    return render(request, "teams/email.html", {"form": form})
