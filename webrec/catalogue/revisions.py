"""The outlines that a part had before its present ones."""

from dataclasses import dataclass

from django.db.models import Q

from webrec.catalogue.models import Part, Revision, SourceFile, View


@dataclass(frozen=True)
class Earlier:
    revision: Revision
    source: SourceFile | None
    removed: bool  # with its view; otherwise a correction, another unit or a new reading replaced it


def earlier_revisions(part: Part) -> list[Earlier]:
    """Newest first."""
    views = list(View.objects.filter(Q(part=part) | Q(made_for=part)).select_related("source"))
    replacing = Revision.objects.filter(catalogue=part.catalogue_id).exclude(replaces=None)
    predecessors = dict(replacing.values_list("pk", "replaces"))
    earlier = {view.revision_id: view for view in views if view.removed}
    for view in views:
        revision = view.revision_id
        while revision in predecessors:
            earlier[revision := predecessors[revision]] = view
    return [
        Earlier(each, earlier[each.pk].source, earlier[each.pk].revision_id == each.pk)
        for each in Revision.objects.filter(pk__in=earlier).defer("points").order_by("-id")
    ]
