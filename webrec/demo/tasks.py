"""The demo goes through the same jobs as a user's files: upload, training and recognition."""

from django.core.files.base import ContentFile
from django.db import transaction

from webrec.catalogue import training, uploading
from webrec.catalogue.models import Catalogue
from webrec.jobs import lifecycle
from webrec.jobs.models import Job, Queue
from webrec.jobs.running import Attempt, task
from webrec.orders import lines, photos
from webrec.scenes import requesting
from webrec.tallies.models import Tally
from webrec.tallies.requesting import add_video
from webrec.teams.models import Team

NAME = "Demo: cut parts"
DESCRIPTION = "Generated parts, scenes, an order and a clip. Open a scene, play the clip under Live, or add your own."


@transaction.atomic
def add_demo(team: Team) -> None:
    """Once only, so that a demo that was deleted stays away."""
    if not Job.objects.filter(team=team, task="demo-parts").exists():
        lifecycle.submit("demo-parts", team.pk, Queue.BATCH, "Generate the demo's parts", "/")


@task("demo-parts")
def add_parts(attempt: Attempt) -> None:
    from webrec.demo.material import model_files

    files = [(name, ContentFile(content)) for name, content in model_files().items()]
    with attempt.finishing():
        catalogue = Catalogue.objects.create(team_id=attempt.job.team_id, name=NAME, description=DESCRIPTION)
        reads = [source.job for source in uploading.add_files(catalogue.uploads.create(), files) if source.job]
        title, page = "Generate the demo's scenes", catalogue.get_absolute_url()
        lifecycle.submit("demo-scenes", catalogue.team_id, Queue.BATCH, title, page, needs=reads)


@task("demo-scenes")
def add_scenes(attempt: Attempt) -> None:
    from webrec.demo import material

    images = {name: ContentFile(content, name) for name, content in material.scene_files().items()}
    delivery = [images.pop(name) for name in material.ORDER_PHOTOS]
    catalogue = Catalogue.objects.distinct().get(uploads__files__job__needed_by=attempt.job)
    with attempt.finishing():
        catalogue.parts.filter(name__in=material.CHECKED).update(tolerance=material.TOLERANCE)
        training.start_training(catalogue, None)
        wanted = lines.read_lines(catalogue, "", ContentFile(material.order_file(), "order.csv"))
        photos.upload_photos(lines.create_order(catalogue, "Demo order", wanted, None), delivery, None)
        batch, planned = (
            catalogue.batches.create(name="Demo scenes"),
            requesting.plan(catalogue, requesting.Options(), None),
        )
        requesting.add_scenes(batch, list(images.values())[::-1], planned, Queue.BATCH)
        title, page = "Generate the demo's clip", catalogue.get_absolute_url()
        lifecycle.submit("demo-clip", catalogue.team_id, Queue.BATCH, title, page, needs=[attempt.job])


@task("demo-clip")
def add_clip(attempt: Attempt) -> None:
    from webrec.demo import material

    catalogue = Catalogue.objects.distinct().get(uploads__files__job__needed_by__needed_by=attempt.job)
    clip = ContentFile(material.clip_file(), material.CLIP)
    with attempt.finishing():
        tally = Tally(catalogue=catalogue, order=catalogue.orders.order_by("id").first())
        add_video(tally, clip, requesting.plan(catalogue, requesting.Options(), None))
