import logging
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from webrec.teams import throttling
from webrec.teams.forms import ForgottenPasswordForm, PasswordChangeForm
from webrec.teams.resetting import reset_tokens
from webrec.web.links import shareable

logger = logging.getLogger(__name__)


@sensitive_post_parameters()
def change(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(request, request.POST or None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "Your password has been changed, and you are signed out everywhere else.")
        return redirect("account")
    return render(request, "teams/password.html", {"form": form})


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenPasswordForm(request.POST or None) if settings.HAS_MAIL else None
    if form and form.is_valid():
        if not throttling.may_mail(request, form.cleaned_data["email"]):
            return throttling.refusal(request)
        try:
            form.save(
                request=request,
                token_generator=reset_tokens,
                subject_template_name="teams/reset_subject.txt",
                email_template_name="teams/reset_mail.txt",
                extra_email_context={"site": shareable(request, "")},
            )
        except OSError as error:  # which those of SMTP and TLS are too
            logger.error("A mail was not sent; check EMAIL_URL and WEBREC_MAIL_FROM: %r", error)
            form.add_error(None, "No mail was sent: the mail server refused it or is out of reach. Try again later.")
        else:
            messages.success(request, "If an account has that address, a link is on its way to it.")
            return redirect("sign-in")
    return render(request, "teams/forgotten.html", {"form": form})


class Reset(auth_views.PasswordResetConfirmView):
    template_name = "teams/reset.html"
    token_generator = reset_tokens
    post_reset_login = True
    post_reset_login_backend = settings.AUTHENTICATION_BACKENDS[-1]
    success_url = "/"

    def form_valid(self, form: Any) -> HttpResponse:
        throttling.forgive(form.user.username)
        messages.success(self.request, "Your password has been changed.")
        return super().form_valid(form)
