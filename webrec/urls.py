from django.urls import include, path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

from webrec.catalogue.api import catalogues, indexes, parts, uploads
from webrec.copying import api as copies
from webrec.evaluation import api as evaluations
from webrec.exports import api as exports
from webrec.jobs import api as jobs
from webrec.live import api as live
from webrec.measuring import api as measuring
from webrec.orders import api as orders
from webrec.review.api import comments, reviews, verdicts
from webrec.scenes import api as scenes, batch_api
from webrec.teams import endpoints as teams
from webrec.trash import api as trash
from webrec.webhooks import api as webhooks

router = DefaultRouter()
router.include_format_suffixes = False
router.register("teams", teams.TeamViewSet, "team")
router.register("members", teams.MemberViewSet, "member")
router.register("invitations", teams.InvitationViewSet, "invitation")
router.register("tokens", teams.TokenViewSet, "token")
router.register("webhooks", webhooks.WebhookViewSet, "webhook")
router.register("deliveries", webhooks.DeliveryViewSet, "delivery")
router.register("catalogues", catalogues.CatalogueViewSet, "catalogue")
router.register("uploads", uploads.UploadViewSet, "upload")
router.register("files", uploads.SourceFileViewSet, "file")
router.register("parts", parts.PartViewSet, "part")
router.register("views", parts.ViewViewSet, "view")
router.register("indexes", indexes.IndexViewSet, "index")
router.register("methods", indexes.MethodViewSet, "method")
router.register("stations", measuring.StationViewSet, "station")
router.register("markers", measuring.MarkersViewSet, "markers")
router.register("batches", batch_api.BatchViewSet, "batch")
router.register("archives", batch_api.ArchiveViewSet, "archive")
router.register("scenes", scenes.SceneViewSet, "scene")
router.register("recognitions", scenes.RecognitionViewSet, "recognition")
router.register("detections", scenes.DetectionViewSet, "detection")
router.register("verdicts", verdicts.VerdictViewSet, "verdict")
router.register("annotations", verdicts.AnnotationViewSet, "annotation")
router.register("comments", comments.CommentViewSet, "comment")
router.register("reviews", reviews.ReviewViewSet, "review")
router.register("events", reviews.EventViewSet, "event")
router.register("evaluations", evaluations.EvaluationViewSet, "evaluation")
router.register("orders", orders.OrderViewSet, "order")
router.register("order-photos", orders.OrderPhotoViewSet, "order-photo")
router.register("tallies", live.TallyViewSet, "tally")
router.register("pieces", live.PieceViewSet, "piece")
router.register("exports", exports.ExportViewSet, "export")
router.register("copies", copies.CopyViewSet, "copy")
router.register("jobs", jobs.JobViewSet, "job")
router.register("trash", trash.DeletionViewSet, "deletion")

urlpatterns = [
    path("api/v1/", include((router.urls, "api"))),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", TemplateView.as_view(template_name="api/reference.html"), name="api-docs"),
    path("", include("webrec.teams.urls")),
    path("", include("webrec.jobs.urls")),
    path("", include("webrec.trash.urls")),
    path("", include("webrec.webhooks.urls")),
    path("", include("webrec.catalogue.urls")),
    path("", include("webrec.measuring.urls")),
    path("", include("webrec.scenes.urls")),
    path("", include("webrec.review.urls")),
    path("", include("webrec.evaluation.urls")),
    path("", include("webrec.orders.urls")),
    path("", include("webrec.live.urls")),
    path("", include("webrec.exports.urls")),
    path("", include("webrec.copying.urls")),
    path("", include("webrec.panels.urls")),
]

handler400 = "webrec.web.errors.bad_request"
handler404 = "webrec.web.errors.not_found"
handler500 = "webrec.web.errors.server_error"
