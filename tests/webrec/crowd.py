"""A team with very many rows of every kind, copied by the database from one of each, and the lists that show them."""

import contextlib

import numpy as np
from django.db import IntegrityError, connection, models, transaction
from django.utils import timezone
from django_filters import BooleanFilter

from recognition.geometry.outlines import Outline
from tests.webrec.world import routes, row_of, team_models
from webrec.catalogue.models import Artefact, Catalogue, Index, Part, Revision, SourceFile, Tag, Upload, View
from webrec.evaluation.models import Case, Evaluation, Run
from webrec.jobs.models import Job
from webrec.review.api.reviews import ReviewViewSet
from webrec.review.models import Annotation, Comment, Event, Verdict
from webrec.scenes.api import SceneViewSet
from webrec.scenes.models import Batch, Candidate, Detection, Recognition, Scene
from webrec.teams.models import Membership, Role, Team, User
from webrec.web.api import Filtering
from webrec.webhooks.models import Delivery, Webhook

FIRST = 1_000_000  # copy number n has the id FIRST + n
DETECTIONS_IN_A_SCENE = 3
_TURNS = np.linspace(0, 2 * np.pi, 64, endpoint=False)
RING = np.round(200 + 100 * np.stack([np.cos(_TURNS), np.sin(_TURNS)], 1), 2)


def copy(row, count, first=FIRST, **expressions):
    """Each expression is SQL in `n`, the number of the copy."""
    table, quoted = row._meta.db_table, connection.ops.quote_name
    expressions = {"id": f"{first} + n"} | expressions
    columns = {quoted(field.column): expressions.get(field.name) for field in row._meta.concrete_fields}
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(columns)})"
            f" WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count})"
            f" SELECT {', '.join(value or column for column, value in columns.items())}"
            f" FROM numbers CROSS JOIN {table} WHERE id = {row.pk}"
        )


def changed(row, **fields):
    type(row)._base_manager.filter(pk=row.pk).update(**fields)
    row.refresh_from_db()
    return row


def populate(parts, scenes):
    """One catalogue has them all. A tenth of the scenes hold one popular part, and a third are signed off."""
    owner = User.objects.create_user("owner")
    Membership.objects.create(team=row_of(Team), user=owner, role=Role.OWNER)
    job = changed(
        row_of(Job), state="done", queue="batch", task="recognize", created_by=owner, finished_at=timezone.now()
    )
    Revision.of(Outline((RING,)), row_of(Catalogue), drawn=True).save()
    copied = _add_parts(parts, job) | _add_scenes(scenes, parts, job, owner) | _add_evaluations(scenes, parts)
    copy(row_of(Delivery), scenes)
    others = {model: row_of(model) for model in team_models() if model not in {*copied, Job, Delivery, Team}}
    for model, row in others.items():
        texts = [field.name for field in model._meta.fields if field.unique and isinstance(field, models.CharField)]
        jobs = {"job": f"{FIRST} + n"} if hasattr(row, "job_id") else {}
        # Those of which there can be only one stay single.
        with contextlib.suppress(IntegrityError), transaction.atomic():
            copy(row, min(parts, 100), **dict.fromkeys(texts, "'copy' || n"), **jobs)
    copy(owner, people := min(parts, 50), username="'person' || n")
    copy(owner.memberships.get(), people, user=f"{FIRST} + n")
    return owner


def _add_parts(count, job):
    own, first_job = f"{FIRST} + n", 10**7
    part = changed(row_of(Part), added_in=0, changed_in=0)
    copy(job, count, first_job)
    copy(row_of(Revision), count)
    copy(part, count, name="'part ' || n", number="'A-' || n", search_text="'part ' || n", cover=own)
    copy(row_of(Tag), count, part=own, name="'shelf ' || (n % 20)", key="'shelf ' || (n % 20)")
    copy(changed(row_of(SourceFile), job=job), count, job=f"{first_job} + n", digest="'' || n", path="n || '.dxf'")
    copy(row_of(View), count, part=own, made_for=own, revision=own, source=own)
    copy(row_of(Upload), min(count, 100))
    copy(index := changed(row_of(Index), number=0, ready_at=timezone.now()), min(count, 100), number="n + 1")
    copy(row_of(Artefact), min(count, 100), index=own, job=f"{first_job} + n")
    changed(row_of(Catalogue), active_index=index)
    return {Part, SourceFile, View, Upload, Index}


def _add_scenes(count, parts, job, owner):
    own, batches, each = f"{FIRST} + n", max(count // 200, min(count, 40)), DETECTIONS_IN_A_SCENE
    place = {"outline": [RING.tolist()], "centre": [200, 200], "part": row_of(Part), "revision": row_of(Revision)}
    scene = changed(row_of(Scene), width=900, height=700, preview="a.jpg", thumbnail="a.jpg", created_by=owner)
    recognition = changed(row_of(Recognition), job=job, found=each, doubts=0, rough_outlines=["M0 0L9 9"] * each)
    changed(scene, recognition=recognition)
    status = "CASE n % 3 WHEN 0 THEN 'new' WHEN 1 THEN 'in-review' ELSE 'signed-off' END"
    score = "0.999 - (n * 337 % 600) / 1000.0"
    copy(job, count)
    copy(row_of(Batch), batches, name="'Batch ' || n")
    in_batch = f"{FIRST} + CASE WHEN n < {count // 10} THEN 0 ELSE n * {batches} / {count} END"
    facts = {"name": "'IMG_' || n || '.jpg'", "digest": "'' || n", "status": status, "lowest_score": score}
    copy(scene, count, batch=in_batch, recognition=own, assignee=f"CASE n % 2 WHEN 0 THEN {owner.pk} END", **facts)
    copy(recognition, count, scene=own, job=own)
    part = f"{FIRST} + CASE n % {10 * each} WHEN 0 THEN 0 ELSE n % {parts} END"
    detection = changed(row_of(Detection), score=0.9, transform=np.eye(3).tolist(), **place)
    copy(detection, count * each, recognition=f"{FIRST} + n / {each}", part=part, score=score)
    copy(changed(row_of(Candidate), role="runner-up"), count * each, detection=own)
    # Those that are signed off have had each detection accepted.
    signed, reviewed = count // 3, f"{FIRST} + n / {each} * 3 + 2"
    found = f"(n / {each} * 3 + 2) * {each} + n % {each}"
    copy(changed(row_of(Event), actor=owner), signed, scene=f"{FIRST} + n * 3 + 2")
    judged = {"detection": f"{FIRST} + {found}", "part": part.replace("n %", f"({found}) %")}
    annotation = changed(row_of(Annotation), state="present", **place)
    copy(annotation, signed * each, scene=reviewed, recognition=reviewed, **judged)
    copy(changed(row_of(Verdict), author=owner), signed * each, annotation=own, event=f"{FIRST} + n / {each}", **judged)
    copy(changed(row_of(Comment), author=owner), max(count // 20, 2), scene=own)
    return {Batch, Scene, Recognition, Detection, Annotation, Event, Verdict, Comment}


def _add_evaluations(scenes, parts):
    """The first has all signed-off scenes, and has taken every tenth part for its neighbour."""
    ids = [str(FIRST + n) for n in range(parts)]
    cells = [[key, key, 9] for key in ids] + [
        [key, other, 1] for key, other in zip(ids[::10], ids[1::10], strict=False)
    ]
    evaluation, count = changed(row_of(Evaluation), done=scenes // 3), min(parts, 100)
    copy(evaluation, count, job=f"{FIRST} + n")
    copy(changed(row_of(Run), cells=cells), count, evaluation=f"{FIRST} + n")
    part, scene = f"{FIRST} + n % {parts}", f"{FIRST} + n / 3 * 3 + 2"
    case = changed(row_of(Case), square=[0, 0, 9], truth=row_of(Part), found=row_of(Part))
    copy(case, scenes // 3 * 3, scene=scene, truth=part, found=part, right="n % 100 > 0")
    return {Evaluation, Case}


def list_paths(owner):
    """Every page and endpoint that takes no id, or that of something that holds many rows. Then each endpoint with
    each of its filters and at its last page, and the largest pages with theirs."""
    holders, catalogue = (None, Team, Catalogue, Upload, Webhook, Evaluation), row_of(Catalogue).pk
    values = dict.fromkeys(("person", "assignee", "created_by", "author", "actor"), owner.pk)
    values |= {"catalogue": catalogue, "team": row_of(Team).pk, "index": row_of(Index).pk, "task": "recognize"}
    values |= {"webhook": row_of(Webhook).pk, "upload": row_of(Upload).pk, "q": "1", "tag": "shelf+1"}
    values |= {"part_name": "part+1", "min_score": 0.9, "max_score": 0.9, "state": "done", "kind": "named"}
    values |= {"evaluation": row_of(Evaluation).pk, "run": row_of(Run).pk}
    paths = []
    for route in routes():
        takes_only_an_id = route.pattern.count("<") == bool(route.model)
        if takes_only_an_id and route.model in holders and route.pattern not in ("/api/schema/", "/healthz"):
            paths.append(path := route.path(row_of(route.model).pk if route.model else 1))
            if getattr(route.view, "actions", {}).get("get") == "list" and hasattr(route.view.cls, "queryset"):
                paths += [f"{path}?{query}" for query in ["page=last", *_filter_queries(route.view.cls, values)]]
    last = "page=999999"
    on_pages = {
        "": ["q=part+1", "tag=shelf+1", last],
        "scenes/": [*_filter_queries(SceneViewSet, values), last],
        "review/": [*_filter_queries(ReviewViewSet, values), last],
        "review/crops/": ["part_name=part+0", "part_name=part+1", f"batch={FIRST}", last],
    }
    paths += [f"/catalogues/{catalogue}/{page}?{query}" for page, queries in on_pages.items() for query in queries]
    cases = f"/evaluations/{row_of(Evaluation).pk}/cases/"
    paths += [f"{cases}?{query}" for query in (f"part={FIRST}", "outcome=fault", "outcome=right")]
    return [*paths, f"/api/v1/detections/?page={Detection.objects.count() // 100 + 1}"]


def _filter_queries(view, values):
    filters = Filtering().get_filterset_class(view, view.queryset)
    for name, each in filters.base_filters.items() if filters else ():
        choices = [choice for choice, _ in each.extra.get("choices", ())]
        usual = "true" if isinstance(each, BooleanFilter) else values.get(name, FIRST)
        yield from (f"{name}={value}" for value in ([usual] if usual in choices or not choices else choices))
