from django.urls import path

from webrec.copying import pages

urlpatterns = [
    path("catalogues/<int:pk>/copies/", pages.copies, name="copies"),
    path("scenes/<int:pk>/copy/", pages.copy_scene, name="copy-scene"),
    path("copies/<int:pk>/", pages.copy_page, name="copy"),
    path("copies/<int:pk>/objects/", pages.choose_objects, name="copy-objects"),
    path("copies/<int:pk>/scale/", pages.set_scale, name="copy-scale"),
    path("copies/<int:pk>/delete/", pages.delete, name="delete-copy"),
    path("copies/<int:pk>/preview.jpg", pages.preview, name="copy-preview"),
    path("copies/<int:pk>/drawing.dxf", pages.dxf, name="copy-dxf"),
    path("copies/<int:pk>/drawing-<int:number>.dxf", pages.dxf, name="copy-dxf"),
]
