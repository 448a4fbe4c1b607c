from django.urls import path

from webrec.webhooks import pages

urlpatterns = [
    path("teams/<int:pk>/webhooks/", pages.webhook_list, name="webhooks"),
    path("webhooks/<int:pk>/", pages.webhook, name="webhook"),
    path("webhooks/<int:pk>/act/", pages.act, name="act-on-webhook"),
    path("deliveries/<int:pk>/retry/", pages.send_again, name="send-again"),
]
