"""The product's settings, kept away from any real installation that the environment names."""

import atexit
import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="webrec-tests-")
atexit.register(_data_dir.cleanup)
os.environ["WEBREC_DATA_DIR"] = _data_dir.name
for _name in ["DATABASE_URL", "REDIS_URL"]:
    os.environ.pop(_name, None)

from webrec.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
REQUESTS_PER_MINUTE = 0  # all tests act as the same few users
