from django.contrib.auth.views import LogoutView
from django.urls import path

from webrec.teams.pages import accounts, passwords, teams

urlpatterns = [
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("first-account/<str:key>/", accounts.first_account, name="first-account"),
    path("account/", accounts.account, name="account"),
    path("account/email/", accounts.email, name="email"),
    path("account/password/", passwords.change, name="password"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("forgotten-password/", passwords.forgotten, name="forgotten-password"),
    path("reset-password/<str:uidb64>/<str:token>/", passwords.Reset.as_view(), name="reset-password"),
    path("join/<str:key>/", teams.join, name="join"),
    path("teams/", teams.first_or_new, name="teams"),
    path("teams/<int:pk>/", teams.team, name="team"),
    path("teams/<int:pk>/rename/", teams.rename, name="rename-team"),
    path("teams/<int:pk>/invite/", teams.invite, name="invite"),
    path("invitations/<int:pk>/withdraw/", teams.withdraw, name="withdraw-invitation"),
    path("members/<int:pk>/role/", teams.set_role, name="set-role"),
    path("members/<int:pk>/remove/", teams.remove, name="remove-member"),
    path("members/<int:pk>/reset-link/", teams.reset_link, name="reset-link"),
]
