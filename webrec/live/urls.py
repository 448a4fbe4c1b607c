from django.urls import path

from webrec.live import pages

urlpatterns = [
    path("catalogues/<int:pk>/live/", pages.live, name="live"),
    path("catalogues/<int:pk>/tallies/", pages.tally_list, name="tallies"),
    path("tallies/<int:pk>/", pages.tally, name="tally"),
    path("tallies/<int:pk>/lines/", pages.lines, name="tally-lines"),
    path("tallies/<int:pk>/video/", pages.video, name="tally-video"),
    path("tallies/<int:pk>/finish/", pages.finish, name="finish-tally"),
    path("tallies/<int:pk>/order/", pages.choose_order, name="tally-order"),
    path("tallies/<int:pk>/delete/", pages.delete, name="delete-tally"),
    path("pieces/<int:pk>/picture.jpg", pages.picture, name="piece-picture"),
    path("pieces/<int:pk>/verdict/", pages.judge, name="judge-piece"),
]
