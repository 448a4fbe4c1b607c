from django.urls import path

from webrec.review.pages import crops, queue, viewer

urlpatterns = [
    path("scenes/<int:pk>/", viewer.scene, name="scene"),
    path("scenes/<int:pk>/news/", viewer.news),
    path("scenes/<int:pk>/finding/", viewer.finding),
    path("scenes/<int:pk>/evidence/", viewer.evidence),
    path("scenes/<int:pk>/choices/", viewer.choices),
    path("detections/<int:pk>/crop.jpg", crops.crop, name="detection-crop"),
    path("catalogues/<int:pk>/review/", queue.queue, name="review"),
    path("catalogues/<int:pk>/review/next/", queue.next_scene, name="review-next"),
    path("catalogues/<int:pk>/review/assign/", queue.assign, name="assign"),
    path("catalogues/<int:pk>/review/crops/", crops.crops, name="crops"),
    path("catalogues/<int:pk>/review/crops/judge/", crops.judge, name="judge-crops"),
    path("catalogues/<int:pk>/review/crops/unsaved/", crops.settle, name="unsaved-crops"),
    path("catalogues/<int:pk>/review/crops/undo/", crops.undo, name="undo-crops"),
]
