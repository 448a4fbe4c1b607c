"""The Celery app. Messages carry only a job's id: the job table holds state and results."""

import ssl

from celery import Celery
from django.conf import settings

app = Celery("webrec", fixups=[])  # jobs.running looks after database connections, which Celery would close
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,  # workers find a job without its message too
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # none is acknowledged late; unset, it warns
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={
            "global_keyprefix": "webrec:",
            "max_retries": 0,
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
            "ack_emulation": False,  # a worker whose acknowledgement fails never listens again
        },
    )
    if settings.REDIS_URL.lower().startswith("rediss:"):  # left to itself, kombu checks no certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    app.conf.update(broker_url="localhost", broker_transport="webrec.jobs.transport:Transport")
