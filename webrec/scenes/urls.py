from django.urls import path

from webrec.scenes import camera, lists, pages, scaling

urlpatterns = [
    path("camera/", camera.camera, name="camera"),
    path("catalogues/<int:pk>/photo-size/", camera.photo_size, name="photo-size"),
    path("catalogues/<int:pk>/scenes/", lists.scene_list, name="scenes"),
    path("catalogues/<int:pk>/part-names/", lists.part_names, name="part-names"),
    path("catalogues/<int:pk>/batches/", lists.batch_list, name="batches"),
    path("batches/<int:pk>/rename/", lists.rename_batch, name="rename-batch"),
    path("batches/<int:pk>/recognize/", lists.recognize_batch, name="recognize-batch"),
    path("batches/<int:pk>/delete/", lists.delete_batch, name="delete-batch"),
    path("scenes/<int:pk>/preview.jpg", pages.preview, name="scene-preview"),
    path("scenes/<int:pk>/thumbnail.jpg", pages.thumbnail, name="scene-thumbnail"),
    path("scenes/<int:pk>/recognize/", pages.recognize_again, name="recognize-again"),
    path("scenes/<int:pk>/pattern/", pages.make_pattern, name="make-pattern"),
    path("scenes/<int:pk>/scale/", scaling.set_scale, name="set-scale"),
    path("scenes/<int:pk>/delete/", pages.delete, name="delete-scene"),
    path("recognitions/<int:pk>/trace/", pages.trace, name="trace"),
    path("recognitions/<int:pk>/edges.png", pages.edges, name="edges"),
]
