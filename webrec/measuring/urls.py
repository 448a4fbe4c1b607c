from django.urls import path

from webrec.measuring import pages

urlpatterns = [
    path("markers/<slug:paper>.pdf", pages.markers, name="markers"),
    path("catalogues/<int:pk>/measuring/", pages.measuring, name="measuring"),
    path("catalogues/<int:pk>/stations/", pages.add_station, name="add-station"),
    path("stations/<int:pk>/automatic/", pages.set_automatic, name="station-automatic"),
    path("stations/<int:pk>/delete/", pages.delete_station, name="delete-station"),
]
