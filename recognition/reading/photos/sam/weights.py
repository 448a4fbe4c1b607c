"""Where the network's weights come from: the model hub, or a folder."""

import logging
import math
import os
import time
from pathlib import Path

from recognition.errors import InputError
from recognition.reading.photos.sam.layers import Layer

SETTING = "WEBREC_SEGMENTER"
REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
FILE = "model.safetensors"
_PATIENCE = 3  # seconds for the hub's first answer
_RETRY_AFTER = 600  # seconds, so that a folder of photos waits for an absent hub once
_FINGERPRINT = "vision_encoder.backbone.blocks.10.proj.weight"  # only the tiny size has its last stage begin here

logger = logging.getLogger(__name__)
_failed_at = -math.inf


def is_wanted() -> bool:
    return os.environ.get(SETTING) != "off"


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
    import huggingface_hub as hub  # slow to import, and only photos need it

    global _failed_at
    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION), str):
        return Path(cached)
    if time.monotonic() < _failed_at + _RETRY_AFTER:
        return None
    try:
        # A download would go on trying for minutes where there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION), token=False, timeout=_PATIENCE)
        logger.warning("Downloading the segmenter %s (156 MB), once", REPOSITORY)
        return Path(hub.hf_hub_download(REPOSITORY, FILE, revision=REVISION, token=False))
    except Exception as error:  # the hub, its HTTP client and its storage client each raise their own
        _failed_at = time.monotonic()
        logger.warning("The segmenter could not be downloaded (%s); set %s to a folder, or to off", error, SETTING)
        return None
