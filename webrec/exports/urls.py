from django.urls import path

from webrec.exports import api, pages

urlpatterns = [
    path("api/v1/scenes/<int:pk>/result.<slug:suffix>", api.OneScene.as_view({"get": "result"})),
    path("catalogues/<int:pk>/scene-exports/", pages.export_list, name="scene-exports"),
    path("scene-exports/<int:pk>/", pages.export, name="scene-export"),
    path("scene-exports/<int:pk>/download/", pages.download, name="download-scenes"),
    path("scenes/<int:pk>/result.<slug:suffix>", pages.one_scene, name="export-scene"),
]
