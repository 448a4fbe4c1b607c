import environ

from tests.settings import *  # noqa: F403

DATABASES = {"default": environ.Env().db("TEST_DATABASE_URL")}
