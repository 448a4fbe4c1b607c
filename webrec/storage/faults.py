"""Faults of the installation, as opposed to those of a user's input or of the code."""

import errno
import shutil

from django import db
from django.conf import settings

DISK_FULL = "The server's disk is full, so nothing was saved. Ask its operator to free some space, and try again."
DATABASE_ERRORS = (db.OperationalError, db.InterfaceError)
DISK_RESERVE = 200 * 2**20  # that uploads leave, so that accepted jobs can finish and people can still delete
_POSTGRESQL_DISK_FULL = "53100"


def is_disk_full(error: BaseException) -> bool:
    return (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error.__cause__, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )


def has_room_for_upload(size: int) -> bool:
    return shutil.disk_usage(settings.DATA_DIR).free >= DISK_RESERVE + size
