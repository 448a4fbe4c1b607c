from django.urls import path

from webrec.evaluation import pages

urlpatterns = [
    path("catalogues/<int:pk>/evaluations/", pages.evaluations, name="evaluations"),
    path("evaluations/<int:pk>/", pages.evaluation, name="evaluation"),
    path("evaluations/<int:pk>/cases/", pages.cases, name="cases"),
    path("evaluations/<int:pk>/delete/", pages.delete, name="delete-evaluation"),
    path("cases/<int:pk>/crop.jpg", pages.crop, name="case-crop"),
]
