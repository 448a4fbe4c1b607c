from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

from webrec.jobs import api as jobs
from webrec.teams import api as teams

router = DefaultRouter()
router.include_format_suffixes = False
router.register("teams", teams.TeamViewSet, "team")
router.register("jobs", jobs.JobViewSet, "job")

urlpatterns = [
    path("api/v1/", include((router.urls, "api"))),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("", include("webrec.teams.urls")),
    path("", include("webrec.jobs.urls")),
]
