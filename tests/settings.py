"""The product's settings, kept away from any real installation that the environment names."""

import atexit
import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="webrec-tests-")
atexit.register(_data_dir.cleanup)
for _name in list(os.environ):
    if _name.startswith(("WEBREC_", "AWS_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")):
        del os.environ[_name]
os.environ.update(WEBREC_DATA_DIR=_data_dir.name, AWS_EC2_METADATA_DISABLED="true")
os.environ["WEBREC_SEGMENTER"] = "off"  # it takes seconds for each photo, so only its own tests turn it on

from webrec.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
REQUESTS_PER_MINUTE = 0  # all tests act as the same few users
DATABASES["default"]["TEST"] = {"NAME": ":memory:"}  # noqa: F405 (or parallel runs would take the path for a name)
