from django.urls import path

from webrec.panels import pages

urlpatterns = [
    path("parts/<int:pk>/methods/<str:method>/", pages.part_panel, name="part-panel"),
    path("indexes/<int:pk>/methods/<str:method>/", pages.training_panel, name="training-panel"),
    path("scenes/<int:pk>/methods/<str:method>/", pages.scene_panel, name="scene-panel"),
]
