from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

from webrec.catalogue.api import catalogues, indexes, parts, uploads
from webrec.jobs import api as jobs
from webrec.scenes import api as scenes
from webrec.teams import api as teams
from webrec.trash import api as trash

router = DefaultRouter()
router.include_format_suffixes = False
router.register("teams", teams.TeamViewSet, "team")
router.register("catalogues", catalogues.CatalogueViewSet, "catalogue")
router.register("uploads", uploads.UploadViewSet, "upload")
router.register("files", uploads.SourceFileViewSet, "file")
router.register("parts", parts.PartViewSet, "part")
router.register("views", parts.ViewViewSet, "view")
router.register("indexes", indexes.IndexViewSet, "index")
router.register("methods", indexes.MethodViewSet, "method")
router.register("batches", scenes.BatchViewSet, "batch")
router.register("scenes", scenes.SceneViewSet, "scene")
router.register("recognitions", scenes.RecognitionViewSet, "recognition")
router.register("detections", scenes.DetectionViewSet, "detection")
router.register("jobs", jobs.JobViewSet, "job")
router.register("trash", trash.DeletionViewSet, "deletion")

urlpatterns = [
    path("api/v1/", include((router.urls, "api"))),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("", include("webrec.teams.urls")),
    path("", include("webrec.jobs.urls")),
    path("", include("webrec.trash.urls")),
    path("", include("webrec.catalogue.urls")),
    path("", include("webrec.scenes.urls")),
    path("", include("webrec.panels.urls")),
]
