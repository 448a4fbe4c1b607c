"""Where the network's weights come from: the model hub, or a folder."""

import logging
import os
import threading
import time
from pathlib import Path

from recognition.errors import InputError
from recognition.reading.photos.sam.layers import Layer

SETTING = "WEBREC_SEGMENTER"
REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
FILE = "model.safetensors"
_ANSWER_SECONDS = 5
_DOWNLOAD_SECONDS = 120  # well within the time limit of the job that reads a photo
_RETRY_AFTER = 600  # seconds, so that a folder of photos waits for an absent hub once
_FINGERPRINT = "vision_encoder.backbone.blocks.10.proj.weight"  # only the tiny size has its last stage begin here

logger = logging.getLogger(__name__)
_download: "_Download | None" = None


def is_wanted() -> bool:
    return os.environ.get(SETTING) != "off"


def is_downloading() -> bool:
    return _download is not None and _download.is_alive()


def load_weights() -> Layer | None:
    """None if they cannot be downloaded. They are read for each photo, so that an idle process does not hold them."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    folder = os.environ.get(SETTING)
    if (path := Path(folder).expanduser() / FILE if folder else _from_hub()) is None:
        return None
    remedy = f"put {FILE} of {REPOSITORY} there, or set {SETTING} to off"
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"the segmenter {path} cannot be read ({error}); {remedy}") from error
    if _FINGERPRINT not in tensors:
        raise InputError(f"the segmenter {path} is another model; {remedy}")
    return Layer(tensors)


def _from_hub() -> Path | None:
    global _download
    if path := _cached():
        return path
    if _download is None or _download.is_stale:
        _download = _Download()
        _download.start()
    _download.wait()
    return _cached()


def _cached() -> Path | None:
    import huggingface_hub as hub  # slow to import, and only photos need it

    path = hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    return Path(path) if isinstance(path, str) else None


class _Download(threading.Thread):
    """In a thread, since neither a silent name server nor a slow line heeds a timeout. It goes on after the wait."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._began, self._answered = time.monotonic(), threading.Event()

    @property
    def is_stale(self) -> bool:
        return not self.is_alive() and time.monotonic() > self._began + _RETRY_AFTER

    def wait(self) -> None:
        """The limits run from its start, so only the first of many photos waits."""
        if self._answered.wait(self._began + _ANSWER_SECONDS - time.monotonic()):
            self.join(self._began + _DOWNLOAD_SECONDS - time.monotonic())

    def run(self) -> None:
        import huggingface_hub as hub

        try:
            # Asked first, because a download goes on trying for minutes where there is no network.
            url = hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION)
            hub.get_hf_file_metadata(url, token=False, timeout=_ANSWER_SECONDS)
            self._answered.set()
            logger.warning("Downloading the segmenter %s (156 MB), once", REPOSITORY)
            hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False)
        except Exception as error:  # the hub, its HTTP client and its storage client each raise their own
            logger.warning("The segmenter could not be downloaded (%s); set %s to a folder, or to off", error, SETTING)
        finally:
            self._answered.set()
