from django.urls import path

from webrec.orders import pages

urlpatterns = [
    path("catalogues/<int:pk>/orders/", pages.order_list, name="orders"),
    path("catalogues/<int:pk>/orders/new/", pages.new_order, name="new-order"),
    path("files/<int:pk>/order/", pages.order_from_file, name="order-from-file"),
    path("orders/<int:pk>/", pages.order, name="order"),
    path("orders/<int:pk>/badge/", pages.badge, name="order-badge"),
    path("orders/<int:pk>/report/", pages.report, name="order-report"),
    path("orders/<int:pk>/edit/", pages.edit_order, name="edit-order"),
    path("orders/<int:pk>/photos/", pages.add_photos, name="add-order-photos"),
    path("orders/<int:pk>/overlapping/", pages.set_overlapping, name="set-overlapping"),
    path("orders/<int:pk>/delete/", pages.delete, name="delete-order"),
    path("order-photos/<int:pk>/", pages.photo, name="order-photo"),
    path("order-photos/<int:pk>/retake/", pages.retake, name="retake"),
    path("order-photos/<int:pk>/stack/", pages.set_stack, name="set-stack"),
    path("order-photos/<int:pk>/overlap/", pages.answer_overlap, name="answer-overlap"),
    path("order-photos/<int:pk>/remove/", pages.remove_photo, name="remove-order-photo"),
]
