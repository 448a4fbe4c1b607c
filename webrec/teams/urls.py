from django.contrib.auth.views import LogoutView
from django.urls import path

from webrec.teams import pages

urlpatterns = [
    path("sign-in/", pages.sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("first-account/<str:key>/", pages.first_account, name="first-account"),
    path("account/", pages.account, name="account"),
    path("account/password/", pages.PasswordChange.as_view(), name="password"),
    path("account/tokens/<int:pk>/revoke/", pages.revoke_token, name="revoke-token"),
]
