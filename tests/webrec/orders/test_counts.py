"""Overlapping photos of one table, with the count made by a job."""

from collections import Counter
from unittest import mock

import numpy as np
import pytest
from django.utils import timezone

from recognition.orders import reading
from recognition.results import Inspection
from tests.tables_of_parts import PLATES, photograph, spread
from tests.webrec.orders.tables import enter_parts, enter_photo
from webrec.catalogue import editing, training
from webrec.catalogue.models import View
from webrec.jobs.models import Job, Queue, State, Worker
from webrec.orders import api as orders_api, counts, lines, photos, stacks
from webrec.orders.counting import Counting
from webrec.review import judging, posing
from webrec.review.models import Verdict
from webrec.scenes import requesting
from webrec.trash import deleting

pytestmark = pytest.mark.django_db


def passing(tolerance=0.5, to_scale=True):
    return {"check_result": "pass", "inspection": Inspection("pass", tolerance, to_scale, 1.0).to_json()}


class Table:
    """An order for just what two photos show. `shared` are the detections of one piece in both."""

    def __init__(self, catalogue, owner, work):
        self.catalogue, self.owner, self.work, rng = catalogue, owner, work, np.random.default_rng(0)
        enter_parts(catalogue, PLATES[:4])
        index, pieces = training.start_training(catalogue, None), spread(PLATES[:4], 12, rng)
        Job.objects.update(state=State.DONE)
        shots, (left, right) = zip(*(photograph(pieces, x, rng, name=f"{x}.jpg") for x in (0, 900)), strict=True)
        self.scenes = [enter_photo(index, shot) for shot in shots]
        both = min(set(left) & set(right))
        self.shared = [
            scene.recognition.detections.all()[numbers.index(both)]
            for scene, numbers in zip(self.scenes, (left, right), strict=True)
        ]
        self.part = self.shared[0].part
        self.other_part = catalogue.parts.exclude(pk=self.part.pk).first()
        self.wanted = Counter(catalogue.parts.get(name=pieces[number][0]).key for number in {*left, *right})
        self.order = lines.create_order(catalogue, "Table", reading.Order(self.wanted), owner)
        photos.attach(self.order, self.scenes)
        self.photos = list(self.order.photos.all())

    def counted(self):
        counts.current(self.order)
        self.work()
        counted = counts.current(self.order)
        assert counted.fresh
        return counted

    def judge(self, side, action):
        return judging.judge(self.scenes[side], self.owner, [self.shared[side]], action)

    def relabel(self, side):
        """Its new outline lies elsewhere, so that nothing can rest on it."""
        pose = posing.Pose(self.other_part.cover, [[0.1, 0, 300], [0, 0.1, 300], [0, 0, 1]])
        with mock.patch.object(posing, "in_place_of", return_value=pose):
            judging.relabel(self.scenes[side], self.owner, self.shared[side], self.other_part)

    def stack(self, side, quantity):
        stacks.set_stacks(self.photos[side], {f"d{self.shared[side].pk}": quantity})

    def detections(self, **fields):
        for scene in self.scenes:
            scene.recognition.detections.update(**fields)

    def tolerance(self, mm):
        type(self.catalogue).objects.update(tolerance=mm)


@pytest.fixture
def table(catalogue, owner, work, monkeypatch):
    monkeypatch.setattr(counts, "FEW_PHOTOS", 0)
    return Table(catalogue, owner, work)


def surplus_and_missing(table):
    totals = table.counted().totals
    return totals["surplus"], totals["missing"]


@pytest.mark.parametrize("side", [0, 1])
def test_a_shared_piece_has_one_verdict(table, side):
    table.judge(side, Verdict.Action.REJECT)
    assert surplus_and_missing(table) == (0, 1)
    table.judge(1 - side, Verdict.Action.ACCEPT)
    assert table.counted().state == "to-check" and "different names or verdicts" in table.counted().doubts[0]


@pytest.mark.parametrize("side", [0, 1])
def test_a_shared_piece_that_is_relabelled_keeps_its_stack_and_is_one_part(table, side):
    table.stack(side, 5)
    table.relabel(side)
    assert surplus_and_missing(table) == (5, 1)


def test_rejections_do_not_dissolve_an_overlap(table, owner):
    before = table.counted().overlaps
    judging.judge(table.scenes[0], owner, table.scenes[0].recognition.detections.all(), Verdict.Action.REJECT)
    assert table.counted().overlaps == before and surplus_and_missing(table) == (0, table.scenes[0].recognition.found)


def test_a_shared_piece_has_the_stack_that_was_typed_last(table):
    table.counted()
    for side, quantity in ((0, 10), (1, 8), (0, 1), (1, 3)):
        table.stack(side, quantity)
        assert surplus_and_missing(table) == (quantity - 1, 0)
    assert [max(mark["quantity"] for mark in table.counted().marks_in(photo)) for photo in table.photos] == [3, 3]


CHANGES = {
    "verdict": lambda table: table.judge(0, Verdict.Action.REJECT),
    "recognition": lambda table: requesting.recognize_again(
        table.scenes[0], requesting.plan(table.catalogue, requesting.Options(), None), Queue.SLOW_TRAINING
    ),
    "merge": lambda table: editing.merge(table.part, [table.other_part]),
    "trashed scene": lambda table: deleting.delete(table.scenes[0], None),
    "trashed batch": lambda table: deleting.delete(table.scenes[0].batch, None),
    "removed photo": lambda table: table.photos[0].delete(),
    "lines": lambda table: lines.set_lines(table.order, reading.Order(table.wanted + table.wanted)),
    "stack": lambda table: table.stack(0, 2),
    "answer": lambda table: photos.answer_overlap(*table.photos, False),
    "no overlaps": lambda table: type(table.order).objects.update(may_overlap=False),
    "catalogue's tolerance": lambda table: table.tolerance(0.5),
    "part's tolerance": lambda table: table.catalogue.parts.filter(pk=table.part.pk).update(tolerance=0.5),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_kept_count_is_not_complete_once_its_inputs_have_changed(table, browser, change):
    assert table.counted().state == "complete"
    CHANGES[change](table)
    for page in ("", "badge/", "report/"):
        assert "Complete" not in browser.get(f"/orders/{table.order.pk}/{page}").text


def test_a_change_during_the_count_is_noticed(table, work, monkeypatch):
    to_fields = Counting.to_fields
    counts.current(table.order)
    with monkeypatch.context() as patch:
        patch.setattr(Counting, "to_fields", lambda check: table.tolerance(0.5) or to_fields(check))
        work()
    assert not counts.current(table.order).fresh and table.counted().state == "to-check"


def test_pages_do_not_count_and_an_order_has_one_job(table, browser, monkeypatch):
    table.counted()
    table.stack(0, 2)
    table.counted()
    monkeypatch.delattr(Counting, "to_fields")
    for path in ("", "badge/", "report/"):
        assert "Complete, with extras" in browser.get(f"/orders/{table.order.pk}/{path}").text
    assert Job.objects.filter(task=counts.TASK).count() == 1


def test_a_long_count_holds_up_no_single_scene(table, monkeypatch):
    monkeypatch.setattr(counts, "MANY_FINDS", 10)
    table.counted()
    assert Job.objects.get(task=counts.TASK).queue == Queue.BATCH


def test_a_count_that_fails_says_so(table, browser, work, monkeypatch):
    counts.current(table.order)
    monkeypatch.delattr(Counting, "to_fields")
    work()
    page = browser.get(table.order.get_absolute_url()).text
    assert "could not be counted" in page and "To check" in page


@pytest.mark.parametrize("workers", ["working", "stuck", "none"])
def test_the_api_answers_with_the_new_count_or_says_that_it_is_busy(table, api, work, monkeypatch, workers):
    table.counted()
    if workers != "none":
        Worker.objects.create(name="one", queues=[], seen_at=timezone.now())
    if workers == "stuck":
        monkeypatch.setattr(orders_api, "COUNTING_SECONDS", 0.05)
    else:
        monkeypatch.setattr(counts, "wait_for", lambda *_: work() if workers == "working" else 1 / 0)
    form = {"piece": f"d{table.shared[0].pk}", "quantity": 4}
    answer = api.post(f"/api/v1/order-photos/{table.photos[0].pk}/stack/", form).json()
    expected = ("to-check", True, 0) if workers == "stuck" else ("complete", False, 3)
    assert (answer["outcome"], answer["busy"], answer["totals"]["surplus"]) == expected


@pytest.mark.parametrize(
    ("checked", "tolerance", "state"),
    [
        (passing(), 0.5, "complete"),
        (passing(), 0.8, "complete"),
        (passing(), 0.3, "to-check"),
        (passing(to_scale=False), 0.5, "to-check"),
        ({"deviating": False}, 0.5, "to-check"),
    ],
)
def test_a_pass_holds_only_for_a_tolerance_that_is_no_tighter(table, checked, tolerance, state):
    table.detections(**checked)
    table.tolerance(tolerance)
    counted = table.counted()
    assert counted.state == state and (state == "complete" or "Recognise the photo again" in counted.doubts[0])


def test_a_pass_does_not_hold_for_a_revised_drawing(table):
    table.detections(**passing())
    table.tolerance(0.5)
    View.objects.filter(part=table.part).update(revision=table.other_part.cover)
    assert table.counted().state == "to-check"


def test_a_deviating_piece_is_sound_once_it_is_accepted(table):
    type(table.shared[0]).objects.filter(pk=table.shared[0].pk).update(deviating=True)
    assert table.counted().state == "to-check"
    table.judge(1, Verdict.Action.ACCEPT)
    assert table.counted().state == "complete"


def test_an_answer_whose_overlap_is_gone_is_a_doubt(table):
    photos.answer_overlap(*table.photos, True)
    table.scenes[1].recognition.detections.all().delete()
    assert "was said to overlap 0.jpg" in table.counted().doubts[0]


def test_all_quantities_are_saved_at_once_and_only_those_that_were_changed(table, browser):
    keys = [mark["finding"].key for mark in table.counted().marks_in(table.photos[0])][:3]
    stacks.set_stacks(table.photos[0], {keys[2]: 7})
    page = table.photos[0].get_absolute_url()
    shown = browser.post(f"{page}stack/", {"piece": keys, "quantity": [4, 5, 1], "shown": [1] * 3}, follow=True).text
    assert all(f"\N{MULTIPLICATION SIGN}{quantity}<" in shown for quantity in (4, 5, 7)) and surplus_and_missing(
        table
    ) == (13, 0)
    assert "typed for it (7, 4, 5) go with it" in browser.get(table.order.get_absolute_url()).text


def test_a_page_from_before_a_stack_was_typed_does_not_remove_its_photo(table, browser):
    photo = table.photos[0]
    stacks.set_stacks(photo, {table.counted().marks_in(photo)[0]["finding"].key: 7})
    remove = f"{photo.get_absolute_url()}remove/"
    assert "after you opened" in browser.post(remove, {"scene": photo.scene_id, "typed": ""}, follow=True).text
    assert table.order.photos.count() == 2
    browser.post(remove, {"scene": photo.scene_id, "typed": "7"})
    assert table.order.photos.count() == 1


def test_an_answer_about_a_photo_that_has_been_retaken_is_refused(table, browser):
    first, second = table.photos
    form = {"other": second.pk, "same": "no", "scene": [first.scene_id, second.scene_id + 1]}
    assert "was retaken" in browser.post(f"{first.get_absolute_url()}overlap/", form, follow=True).text
    assert not first.answers.exists()
    browser.post(f"{first.get_absolute_url()}overlap/", form | {"scene": [first.scene_id, second.scene_id]})
    assert first.answers.exists()


def test_the_report_lists_every_problem_with_its_whole_name(table, browser):
    names = [f"Bracket for the left-hand guard of the conveyor, size {number}" for number in range(30)]
    enter_parts(table.catalogue, [type(PLATES[0])(name, PLATES[0].views) for name in names])
    lines.set_lines(table.order, lines.read_lines(table.catalogue, "\n".join(f"1 x {name}" for name in names), None))
    table.counted()
    report = browser.get(f"/orders/{table.order.pk}/report/").text
    assert all(f"{name}<" in report for name in names)
