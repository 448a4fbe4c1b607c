"""Settings, all driven by the environment. docs/reference/settings.md describes the variables."""

import os
import re
from datetime import timedelta
from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from webrec.server.secret import stored_secret

django_stubs_ext.monkeypatch()  # lets Django's generic classes take type arguments
env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(env.str("WEBREC_DATA_DIR", default="data")).resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = env.bool("WEBREC_DEBUG", default=False)
SECRET_KEY = env.str("WEBREC_SECRET_KEY", default="") or stored_secret(DATA_DIR / "secret-key")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("WEBREC_ALLOWED_HOSTS", default=[])]
PUBLIC_URL = env.str("WEBREC_PUBLIC_URL", default="").rstrip("/")  # for links that are passed on
TRUSTED_PROXY = env.str("WEBREC_TRUSTED_PROXY", default="127.0.0.1" if PUBLIC_URL.startswith("https:") else "")
LAN_CERTIFICATE = None  # `webrec serve --lan` puts its own here, where those links lead to it
if PUBLIC_URL:
    if not re.fullmatch(r"https?://[^/]+", PUBLIC_URL):
        raise ImproperlyConfigured("WEBREC_PUBLIC_URL must be like https://webrec.example.com, without a path")
    ALLOWED_HOSTS.append(str(urlsplit(PUBLIC_URL).hostname))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
TIME_ZONE = env.str("WEBREC_TIME_ZONE", default="UTC")
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "webrec.teams",
    "webrec.jobs",
    "webrec.trash",
    "webrec.webhooks",
    "webrec.catalogue",
    "webrec.measuring",
    "webrec.scenes",
    "webrec.review",
    "webrec.evaluation",
    "webrec.tallies",
    "webrec.orders",
    "webrec.exports",
    "webrec.copying",
    "webrec.demo",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "webrec.web.middleware.secure_cookies",
    "webrec.web.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "webrec.web.middleware.DiskReserve",
    "webrec.teams.limits.Limits",
    "webrec.teams.sessions.SignInRequired",
    "django.middleware.csrf.CsrfViewMiddleware",  # after that, since an ended session may have taken its cookie along
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webrec.web.middleware.Refusals",
    "webrec.teams.repeats.Repeats",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "webrec.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "webrec.web.tags",
                "webrec.web.links",
                "webrec.catalogue.tags",
                "webrec.measuring.tags",
                "webrec.copying.tags",
                "webrec.scenes.tags",
                "webrec.review.tags",
                "webrec.evaluation.tags",
                "webrec.panels.tags",
            ],
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.request",
                "webrec.jobs.pages.worker_state",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # so that nothing has to be collected
WHITENOISE_AUTOREFRESH = DEBUG

# Stored files have no URL of their own: views hand them to members of their team.
MEDIA_ROOT = DATA_DIR / "files"
STORAGES = global_settings.STORAGES | {"default": {"BACKEND": "webrec.storage.durable.SyncedStorage"}}
S3_BUCKET = env.str("WEBREC_S3_BUCKET", default="")
if S3_BUCKET:
    if not find_spec("storages"):
        raise ImproperlyConfigured("WEBREC_S3_BUCKET needs an extra; run `pip install 'django-storages[s3]'`")
    from botocore.config import Config

    _bucket = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": env.str("WEBREC_S3_ENDPOINT", default=None),
        "location": env.str("WEBREC_S3_PREFIX", default=""),
        "max_memory_size": 2**25,
        # Otherwise a .gz file is marked as encoded, and some services would hand it back unpacked.
        "object_parameters": {"ContentType": "application/octet-stream"},
        # Many services refuse the checksums that boto3 would add to every upload.
        "client_config": Config(
            request_checksum_calculation="when_required", response_checksum_validation="when_required"
        ),
    }
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": _bucket}
TRASH_DAYS = env.int("WEBREC_TRASH_DAYS", default=30)
MAX_UPLOAD_BYTES = env.int("WEBREC_MAX_UPLOAD_MB", default=2048) * 2**20
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler", "webrec.web.uploads.Handler"]
DATA_UPLOAD_MAX_NUMBER_FILES = 500
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000
REQUESTS_PER_MINUTE = env.int("WEBREC_REQUESTS_PER_MINUTE", default=6000)  # for each user
MAX_SCENES_WAITING = env.int("WEBREC_MAX_SCENES_WAITING", default=100_000)  # for each team
WEBHOOK_NETWORKS = [ip_network(each) for each in env.list("WEBREC_WEBHOOK_NETWORKS", default=[])]

if env.str("DATABASE_URL", default=""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "webrec.sqlite3"}}
DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["ENGINE"] = "webrec.storage.sqlite3"
    # A transaction that upgrades from reading to writing fails at once if another writes; one that starts so waits.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # The sweeper makes a checkpoint every second, long before the log has this many pages.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=16000",
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "teams.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ["UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword"]
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_HANDLER = "webrec.teams.throttling.Handler"
AXES_CLIENT_IP_CALLABLE = "webrec.teams.throttling.address_of"
AXES_USERNAME_CALLABLE = "webrec.teams.throttling.subject_of"
AXES_LOCKOUT_CALLABLE = "webrec.teams.throttling.refusal"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"], "username", "ip_address"]
AXES_LOCK_OUT_AT_FAILURE = False  # by its one limit; the handler has one for each of those
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False  # so that waiting always helps
AXES_DISABLE_ACCESS_LOG = True
# It stores the other fields of a refused form.
AXES_SENSITIVE_PARAMETERS = [
    "username",
    "email",
    "old_password",
    "new_password1",
    "new_password2",
    "next",
    "csrfmiddlewaretoken",
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
# Browsers share cookies among all ports of a host, and so with any other Django site on localhost.
SESSION_COOKIE_NAME = "webrec_session"
CSRF_COOKIE_NAME = "webrec_csrf"

HAS_MAIL = bool(env.str("EMAIL_URL", default=""))
if HAS_MAIL:
    # django-environ takes smtps for STARTTLS; everywhere else it means TLS from the first byte.
    vars().update(env.email_url_config(re.sub("(?i)^smtps:", "smtp+ssl:", env.str("EMAIL_URL"))))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("WEBREC_MAIL_FROM", default="webrec@localhost")

# Each process counts requests for itself, so that none waits for, or fails with, a shared store.
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 20_000}}}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "webrec.teams.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["webrec.teams.limits.Rate"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "webrec.web.api.Negotiation",
    "DEFAULT_PARSER_CLASSES": [
        "webrec.web.api.Parser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_FILTER_BACKENDS": ["webrec.web.api.Filtering"],
    "DEFAULT_PAGINATION_CLASS": "webrec.web.api.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "webrec.web.api.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "webrec",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "MethodEnum": "recognition.methods.METHODS",
        "RoleEnum": "webrec.teams.endpoints.ROLE_NAMES",
        "StateEnum": "webrec.jobs.models.State",
        "FrameStateEnum": "webrec.live.api.FRAME_STATES",
        "FaceRoleEnum": "webrec.scenes.serializers.FACE_ROLES",
    },
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
}

REDIS_URL = env.str("REDIS_URL", default="")
JOB_MEMORY_MB = env.int("WEBREC_JOB_MEMORY_MB", default=8192)
LIVE_SESSIONS = env.int("WEBREC_LIVE_SESSIONS", default=min(4, max(1, (os.cpu_count() or 1) // 2)))

# Blotted out of logs and of jobs' errors.
SECRETS = [
    SECRET_KEY,
    *(env.str(name, default="") for name in ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]),
    *(urlsplit(env.str(name, default="")).password or "" for name in ["DATABASE_URL", "REDIS_URL", "EMAIL_URL"]),
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "webrec.server.logs.Formatter",
            "format": "%(asctime)s %(levelname)s %(job)s%(message)s",
            "datefmt": "%Y-%m-%d %H:%M:%S",
        }
    },
    "filters": {
        "not health": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: not record.getMessage().endswith(": /healthz"),
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "webrec": {"level": env.str("WEBREC_LOG_LEVEL", default="WARNING")},
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["not health"]},
        "ezdxf": {"level": "CRITICAL"},  # what matters of a damaged drawing is shown beside the file
        "axes": {"level": "ERROR"},
        "uvicorn": {"level": "ERROR"},
    },
}
