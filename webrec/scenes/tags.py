from django import template
from django.db.models import Prefetch, QuerySet

from recognition.reading import IMAGE_SUFFIXES
from webrec.scenes.models import Recognition, Scene
from webrec.teams.access import visible_to
from webrec.teams.models import User

register = template.Library()
register.simple_tag(lambda: ",".join(sorted(IMAGE_SUFFIXES)), name="image_suffixes")

LATEST = 4


def for_tiles(scenes: QuerySet[Scene]) -> QuerySet[Scene]:
    return scenes.prefetch_related(Prefetch("recognition", Recognition.objects.select_related("job"))).order_by("-id")


@register.simple_tag
def latest_scenes(user: User) -> QuerySet[Scene]:
    return for_tiles(visible_to(user, Scene.objects.all()))[:LATEST]
