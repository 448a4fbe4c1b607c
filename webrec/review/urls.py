from django.urls import path

from webrec.review.pages import queue, viewer

urlpatterns = [
    path("scenes/<int:pk>/", viewer.scene, name="scene"),
    path("scenes/<int:pk>/news/", viewer.news),
    path("scenes/<int:pk>/finding/", viewer.finding),
    path("scenes/<int:pk>/evidence/", viewer.evidence),
    path("scenes/<int:pk>/choices/", viewer.choices),
    path("detections/<int:pk>/crop.jpg", queue.crop, name="detection-crop"),
    path("catalogues/<int:pk>/review/", queue.queue, name="review"),
    path("catalogues/<int:pk>/review/next/", queue.next_scene, name="review-next"),
    path("catalogues/<int:pk>/review/assign/", queue.assign, name="assign"),
    path("catalogues/<int:pk>/review/crops/", queue.crops, name="crops"),
    path("catalogues/<int:pk>/review/crops/judge/", queue.judge_crops, name="judge-crops"),
    path("catalogues/<int:pk>/review/crops/undo/", queue.undo_crops, name="undo-crops"),
]
