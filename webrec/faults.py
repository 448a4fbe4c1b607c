"""Faults of the installation, as opposed to those of a user's input or of the code."""

import errno

from django import db

DISK_FULL = "The server's disk is full, so nothing was saved. Ask its operator to free some space, and try again."
DATABASE_ERRORS = (db.OperationalError, db.InterfaceError)
_POSTGRESQL_DISK_FULL = "53100"


def is_disk_full(error: BaseException) -> bool:
    return (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error.__cause__, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )
