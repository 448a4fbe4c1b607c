"""A worker process, as the supervisor starts it: `python -m webrec.jobs.worker NAME QUEUE...`."""

import os
import sys

import django

if __name__ == "__main__":
    django.setup()
    from webrec.jobs.working import work

    work(sys.argv[1], sys.argv[2:])
    os._exit(0)  # the thread that watches the supervisor would block a normal exit
