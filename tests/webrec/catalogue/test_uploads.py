import json

import cv2
import ezdxf
import numpy as np
import pytest

from tests.samples import BRACKET, dxf, model_files, moved, png, zipped
from tests.webrec.pages import open_form
from webrec.jobs.models import Job, State

pytestmark = pytest.mark.django_db

DRILLED = dxf(BRACKET, holes=[(10, 10, 4), (60, 10, 4)])
WEDGE = [(0, 0), (50, 0), (10, 35)]


def names(catalogue):
    return sorted(catalogue.parts.live().values_list("name", flat=True))


def errors(upload):
    return dict(upload.files.filter(job__state=State.FAILED).values_list("path", "job__error"))


def test_a_drawing_keeps_its_size_and_holes(api, upload):
    upload({"Träger 部品.DXF": DRILLED})
    [part] = api.get("/api/v1/parts/").json()["results"]
    assert (part["name"], part["size_mm"], part["holes"]) == ("Träger 部品", [80, 60], 2)


def test_bad_files_lose_none_of_the_rest(catalogue, upload, browser):
    done = upload({"empty.png": b"", "a/good.dxf": DRILLED, "bad.dxf": b"words", "notes.doc": b"x", ".DS_Store": b"x"})
    assert (names(catalogue), set(errors(done)), done.files.count()) == (["good"], {"empty.png", "bad.dxf"}, 4)
    for source in done.files.all():
        assert browser.get(source.get_absolute_url()).status_code == 200


def test_a_zip_is_unpacked_without_its_junk_and_with_a_result_for_each_file(catalogue, upload):
    files = {"shop/a.dxf": DRILLED, "__MACOSX/shop/._a.dxf": b"x", "../out.dxf": DRILLED, "in.zip": zipped({})}
    done = upload({"shop.zip": zipped(files), "broken.zip": b"PK"})
    assert names(catalogue) == ["a"]
    assert set(errors(done)) == {"../out.dxf", "in.zip", "broken.zip"}


def test_a_sheet_gives_its_different_parts_with_their_counts(catalogue, upload):
    upload({"sheet.dxf": dxf(BRACKET, moved(BRACKET, 100), moved(WEDGE, 200))})
    assert dict(catalogue.parts.values_list("name", "views__count")) == {"sheet-1": 2, "sheet-2": 1}


def test_the_same_file_is_skipped_but_its_content_under_another_name_is_a_part(catalogue, upload, browser):
    upload({"2mm/plate.dxf": DRILLED})
    again = upload({"plate.dxf": DRILLED, "3mm/plate.dxf": DRILLED})
    assert names(catalogue) == ["plate", "plate (2)"]
    page = browser.get(again.get_absolute_url()).text
    assert "Already here" in page
    assert "Same as another" in page


def test_views_come_from_a_views_folder_or_are_added_to_a_part(catalogue, upload):
    upload({"clip.views/a.dxf": dxf(BRACKET), "clip.views/b.dxf": DRILLED})
    upload({"c.dxf": dxf(WEDGE)}, part=catalogue.parts.get().pk)
    assert (names(catalogue), catalogue.parts.get().views.count()) == (["clip"], 3)


def test_a_view_that_was_removed_stays_away_when_its_file_is_read_again(api, catalogue, upload, work):
    done = upload({"clip.views/a.dxf": dxf(BRACKET), "clip.views/b.dxf": DRILLED})
    api.delete(f"/api/v1/views/{catalogue.parts.get().views.last().pk}/")
    api.patch(f"/api/v1/uploads/{done.pk}/", {"options": {"unit": "cm"}}, format="json")
    work()
    assert [view["size_mm"] for view in api.get("/api/v1/views/").json()["results"]] == [[800, 600]]


def test_a_layer_is_set_once_for_the_whole_upload_and_the_parts_stay_themselves(catalogue, upload, browser, work):
    done = upload({"a.dxf": DRILLED, "b.dxf": dxf(WEDGE, holes=[(15, 10, 3)])})
    before = {part.pk: part.cover for part in catalogue.parts.all()}
    assert "DRILL" in browser.get(done.get_absolute_url()).text
    browser.post(done.get_absolute_url(), {"layers": ["CUT", "DRILL"], "layers-role": ["", "mark"]})
    work()
    assert {part.pk: (part.cover.holes, part.cover.replaces) for part in catalogue.parts.all()} == {
        pk: (0, revision) for pk, revision in before.items()
    }


def test_options_in_a_folder_apply_as_on_the_command_line(catalogue, upload):
    options = json.dumps({"unit": "cm", "files": {"b.dxf": {"holes": False}}}).encode()
    upload({"all.zip": zipped({"x/a.dxf": DRILLED, "x/b.dxf": DRILLED, "x/webrec.json": options})})
    assert [(part.cover.size_mm[0], part.cover.holes) for part in catalogue.parts.order_by("name")] == [
        (800, 2),
        (800, 0),
    ]


def test_a_stray_is_dropped_from_every_file_and_can_come_back(api, catalogue, upload, browser, work):
    logo = moved(WEDGE, 300)
    done = upload({"a.dxf": dxf(BRACKET, logo), "b.dxf": dxf([(x * 2, y) for x, y in BRACKET], logo)})
    first = done.files.order_by("id").first()
    key = api.get(f"/api/v1/files/{first.pk}/preview/").json()["shapes"][1]["key"]
    browser.post(first.get_absolute_url(), {"drop-everywhere": key})
    work()
    assert names(catalogue) == ["a", "b"]
    browser.post(first.get_absolute_url(), {"keep": key})
    work()
    assert (names(catalogue), catalogue.parts.count()) == (["a", "a-2", "b"], 4)


def test_an_open_outline_is_refused_with_its_gap_shown_and_can_be_bridged(catalogue, upload, browser, work):
    source = upload({"open.dxf": dxf([*BRACKET, (0, 3)], closed=False)}).files.get()
    page = browser.get(source.get_absolute_url()).text
    assert "open near" in page
    assert '<circle class="gap"' in page
    browser.post(source.get_absolute_url(), {"close-gaps": ""})
    work()
    assert catalogue.parts.get().cover.size_mm == (80, 60)


def test_odd_sizes_are_flagged_and_a_unit_set_in_bulk_outlasts_a_new_reading(api, catalogue, upload, browser, work):
    done = upload({"a.dxf": dxf(BRACKET, units=ezdxf.units.M, holes=[(10, 10, 4)]), "b.dxf": dxf(WEDGE)})
    assert [part["name"] for part in api.get("/api/v1/parts/?show=odd-size").json()["results"]] == ["a"]
    browser.post(f"/catalogues/{catalogue.pk}/parts/?show=odd-size", {"every": "on", "action": "unit", "unit": "mm"})
    api.patch(f"/api/v1/uploads/{done.pk}/", {"options": {"holes": False}}, format="json")
    work()
    cover = catalogue.parts.get(name="a").cover
    assert (cover.size_mm, cover.size_warning, cover.holes) == ((80, 60), "", 0)


def test_another_object_in_a_photo_can_be_chosen_or_all_of_them(api, catalogue, upload, work):
    photo = cv2.fillPoly(
        np.full((300, 500), 230, np.uint8), [np.array(BRACKET) * 3 + 30, np.array(WEDGE) * 3 + (320, 90)], 30
    )
    path = f"/api/v1/files/{upload({'two.png': png(photo)}).files.get().pk}/"
    api.patch(path, {"options": {"picks": [[360, 120]]}}, format="json")
    work()
    assert catalogue.parts.get().cover.length < 200
    api.patch(path, {"options": {"every_object": True}}, format="json")
    work()
    assert len(names(catalogue)) == 2


def test_invalid_options_are_refused_with_the_remedy(api, upload):
    response = api.patch(f"/api/v1/uploads/{upload({}).pk}/", {"options": {"unit": "furlong"}}, format="json")
    assert (response.status_code, "one of" in response.json()["detail"]) == (400, True)


def test_an_svg_is_never_served_and_its_text_stays_text(upload, browser):
    drawing = b"""<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script>
        <g id="&lt;b&gt;"><path d="M0,0H80V20H25V60H0Z"/></g></svg>"""
    source = upload({"<i>.svg": drawing}).files.get()
    assert browser.get(f"/files/{source.pk}/preview.jpg").status_code == 404
    page = browser.get(source.get_absolute_url()).text
    assert "&lt;i&gt;.svg" in page
    assert not any(markup in page for markup in ["alert(1)", "<i>", "<b>"])


@pytest.fixture
def choose(catalogue, upload, browser, work):
    """Presses Keep or Drop for a photo of two objects, of which the larger has become part 417."""
    objects = [np.array(BRACKET) * 3 + 30, np.array(WEDGE) * 3 + (320, 90)]
    photo = png(cv2.fillPoly(np.full((300, 500), 230, np.uint8), objects, 30))
    source = upload({"two.png": photo, "parts.csv": b"file,number\ntwo,417"}).files.get(kind="image")

    def press(**choice):
        browser.post(source.get_absolute_url(), choice)
        work()
        return {(part.name, part.number, round(part.cover.length, -1)) for part in catalogue.parts.live()}

    return press


def test_keeping_one_object_and_dropping_the_other_corrects_the_same_part(choose):
    assert choose(keep="object-2") == {("two", "417", 240), ("two-2", "", 150)}
    assert choose(drop="object-1") == {("two", "417", 150)}
    assert choose(keep="object-1") == {("two", "417", 150), ("two-1", "", 240)}
    assert choose(reset="") == {("two", "417", 240)}


def test_an_object_that_was_given_a_number_stays_its_own_part(choose, catalogue):
    choose(keep="object-2")
    catalogue.parts.filter(name="two-2").update(number="9")
    assert choose(drop="object-1") == {("two-2", "9", 150)}
    assert choose(keep="object-1") == {("two", "417", 240), ("two-2", "9", 150)}


def test_other_parts_that_are_dropped_on_a_part_do_not_become_its_views(catalogue, upload, browser):
    upload({"bracket.dxf": dxf(BRACKET)})
    photo = png(cv2.fillPoly(np.full((400, 400), 230, np.uint8), [np.array(BRACKET)[:, ::-1] * 3 + 30], 30))
    files = model_files() | {"wedge.dxf": dxf(WEDGE), "photo.png": photo}
    done = upload(files, part=(bracket := catalogue.parts.get()).pk, alike_only=True)
    assert [view.source.name for view in bracket.views.all()] == ["bracket.dxf", "photo.png"]
    assert len(names(catalogue)) == 6 and "To check <strong>5" in browser.get(done.get_absolute_url()).text
    open_form(browser, done.files.get(path="wedge.dxf").get_absolute_url(), "kept")(action="merge")
    assert bracket.views.count() == 3


@pytest.mark.parametrize(("files", "alike_only"), [(["a.dxf"], True), (["a.dxf", "b.dxf"], False)])
def test_an_unlike_view_that_was_plainly_meant_is_taken_and_pointed_out(catalogue, upload, files, alike_only):
    upload({"bracket.dxf": dxf(BRACKET)})
    done = upload(dict.fromkeys(files, dxf(WEDGE)), part=catalogue.parts.get().pk, alike_only=alike_only)
    assert names(catalogue) == ["bracket"] and all("unlike" in each.warning for each in done.files.all())


def test_a_page_that_was_opened_earlier_keeps_the_options_set_since(api, upload, browser):
    done = upload({"a.dxf": DRILLED})
    for row, path in [(done, f"uploads/{done.pk}"), (done.files.get(), f"files/{done.files.get().pk}")]:
        read_again = open_form(browser, row.get_absolute_url(), "frame")
        api.patch(f"/api/v1/{path}/", {"options": {"unit": "cm", "layers": {"DRILL": "mark"}}}, "json")
        read_again(frame="no")
        row.refresh_from_db()
        assert row.options == {"unit": "cm", "layers": {"DRILL": "mark"}, "frame": False}
        Job.objects.update(state=State.DONE)


def test_sizes_keep_their_decimals(catalogue, upload, browser):
    upload(
        {"a.dxf": dxf([(0, 0), (4, 0), (0, 2.25)], units=ezdxf.units.IN), "b.dxf": dxf([(0, 0), (1200, 0), (0, 100)])}
    )
    page = browser.get(catalogue.get_absolute_url()).text.replace("\N{MULTIPLICATION SIGN}", "x")
    assert "101.6 x 57.15 mm" in page and "1,200 x 100 mm" in page
