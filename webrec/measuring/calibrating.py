from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.core.files import File
from django.db import transaction

from recognition import InputError, Measuring, Station as EngineStation, read_image
from webrec.catalogue.models import NAME_LENGTH
from webrec.jobs import lifecycle
from webrec.jobs.running import Attempt
from webrec.measuring.models import Station, StationPhoto
from webrec.storage.storing import Drafts, opened

MAX_PHOTOS = 30


def add_station(station: Station, photos: Sequence[File[Any]], distance: float | None, bar: float | None) -> Station:
    """Save a new station, and have it calibrated."""
    if len(photos) > MAX_PHOTOS:
        raise InputError(f"A station takes at most {MAX_PHOTOS} photos; six are plenty.")
    station.given = {name: value for name, value in (("distance", distance), ("bar", bar)) if value is not None}
    Measuring(**station.given)
    catalogue, user = station.catalogue, station.created_by
    with Drafts() as drafts:
        files = [drafts.store(catalogue.folder("stations"), "", photo) for photo in photos]
        with transaction.atomic():
            queue, page = lifecycle.single_queue_for(user), station.get_absolute_url()
            station.job = lifecycle.submit("calibrate", catalogue.team_id, queue, f"Calibrate {station}", page, user)
            station.save()
            StationPhoto.objects.bulk_create(
                StationPhoto(station=station, name=str(photo.name)[:NAME_LENGTH], file=file)
                for photo, file in zip(photos, files, strict=True)
            )
    return station


def calibrate(station: Station, attempt: Attempt) -> None:
    photos = list(station.photos.all())

    def read() -> Iterator[tuple[str, np.ndarray]]:
        for done, photo in enumerate(photos):
            attempt.progress("Reading markers", done / len(photos))
            with opened(photo.file) as file:
                yield photo.name, read_image(file, photo.name)

    calibration = EngineStation.calibrate(read(), **station.given).to_json()
    with attempt.finishing():
        Station.objects.filter(pk=station.pk).update(calibration=calibration)
        station.photos.all().delete()
