from django.urls import path

from webrec.scenes import camera, pages

urlpatterns = [
    path("camera/", camera.camera, name="camera"),
    path("catalogues/<int:pk>/scenes/", pages.scene_list, name="scenes"),
    path("scenes/<int:pk>/", pages.scene, name="scene"),
    path("scenes/<int:pk>/preview.jpg", pages.preview, name="scene-preview"),
    path("scenes/<int:pk>/thumbnail.jpg", pages.thumbnail, name="scene-thumbnail"),
    path("scenes/<int:pk>/recognize/", pages.recognize_again, name="recognize-again"),
    path("scenes/<int:pk>/delete/", pages.delete, name="delete-scene"),
    path("recognitions/<int:pk>/trace/", pages.trace, name="trace"),
]
