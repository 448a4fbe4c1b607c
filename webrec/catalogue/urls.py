from django.urls import path

from webrec.catalogue.pages import catalogues, files, indexes, parts, uploads

urlpatterns = [
    path("", catalogues.home, name="home"),
    path("catalogues/<int:pk>/", parts.part_list, name="catalogue"),
    path("catalogues/<int:pk>/parts/", parts.act_on_parts, name="act-on-parts"),
    path("catalogues/<int:pk>/status/", catalogues.status, name="catalogue-status"),
    path("catalogues/<int:pk>/settings/", catalogues.settings, name="catalogue-settings"),
    path("catalogues/<int:pk>/delete/", catalogues.delete, name="delete-catalogue"),
    path("catalogues/<int:pk>/export/", catalogues.export, name="export"),
    path("exports/<int:pk>.zip", catalogues.download, name="download-export"),
    path("catalogues/<int:pk>/uploads/", uploads.upload_list, name="uploads"),
    path("catalogues/<int:pk>/training/", indexes.newest, name="training"),
    path("catalogues/<int:pk>/train/", indexes.train, name="train"),
    path("parts/<int:pk>/", parts.part, name="part"),
    path("views/<int:pk>/remove/", parts.remove_view, name="remove-view"),
    path("face-images/<int:pk>/", parts.face_image, name="face-image"),
    path("uploads/<int:pk>/", uploads.upload, name="upload"),
    path("files/<int:pk>/", files.source_file, name="file"),
    path("files/<int:pk>/preview.jpg", files.preview, name="file-preview"),
    path("indexes/<int:pk>/", indexes.index, name="index"),
    path("indexes/<int:pk>/activate/", indexes.activate, name="activate-index"),
    path("indexes/<int:pk>/train/<str:method>/", indexes.train_method, name="train-method"),
]
