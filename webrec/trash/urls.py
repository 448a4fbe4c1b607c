from django.urls import path

from webrec.trash import pages

urlpatterns = [
    path("trash/", pages.trash, name="trash"),
    path("trash/<int:pk>/restore/", pages.restore, name="restore"),
    path("trash/<int:pk>/purge/", pages.purge, name="purge"),
]
