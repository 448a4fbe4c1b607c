from django.urls import path

from webrec.jobs import pages

urlpatterns = [
    path("healthz", pages.health, name="health"),
    path("jobs/", pages.job_list, name="jobs"),
    path("jobs/cancel/", pages.cancel_all, name="cancel-jobs"),
    path("jobs/retry/", pages.retry_all, name="retry-jobs"),
    path("jobs/<int:pk>/cancel/", pages.cancel, name="cancel-job"),
    path("jobs/<int:pk>/retry/", pages.retry, name="retry-job"),
]
