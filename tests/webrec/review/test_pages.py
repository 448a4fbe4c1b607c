import io
import re

import numpy as np
from PIL import Image

from tests import samples
from tests.webrec.review.acts import post, say, statuses
from tests.webrec.world import queries_made
from webrec.review import pictures
from webrec.scenes.models import Detection


def news(browser, scene, since):
    return browser.get(f"/scenes/{scene.pk}/news/", {"since": since, "newest": 1, "recognition": scene.recognition_id})


def test_news_carry_only_the_finds_that_changed(browser, other, scene, finds):
    first, second = say(other, "accept", finds[0]), say(other, "reject", finds[1])
    assert re.findall(r'id="row-d(\d+)"', news(browser, scene, first["event"]).text) == [str(finds[1].pk)]
    assert news(browser, scene, second["event"]).status_code == 204
    post(other, "recognitions", scene=scene.pk)
    assert news(browser, scene, second["event"]).has_header("HX-Refresh")


def test_the_scenes_page_makes_no_query_for_each_find_or_comment(api, browser, scene, finds):
    counts = []
    browser.get(scene.get_absolute_url())
    for find in finds[:2]:
        say(api, "accept", find)
        post(api, "comments", scene=scene.pk, text="<b>bold</b>", x=1, y=1)
        with queries_made() as queries:
            assert "&lt;b&gt;bold" in browser.get(scene.get_absolute_url()).text
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_earlier_result_is_shown_but_cannot_be_judged(api, browser, scene, work):
    post(api, "recognitions", scene=scene.pk)
    work()
    page = browser.get(scene.recognition.get_absolute_url()).text
    assert (page.count('id="row-d'), "data-act=" in page) == (3, False)


def test_the_picker_puts_an_exact_name_first(browser, scene):
    parts = list(scene.catalogue.parts.order_by("name"))
    scene.catalogue.parts.filter(pk=parts[-1].pk).update(name="plate", search_text="plate")
    scene.catalogue.parts.filter(pk=parts[0].pk).update(name="a plate")
    page = browser.get(f"/scenes/{scene.pk}/choices/", {"q": "plate"}).text
    assert re.findall(r'data-name="(.*?)"', page)[:2] == ["plate", "a plate"]


def test_the_grid_rejects_the_ticked_accepts_the_rest_and_can_take_that_back(browser, scene, finds):
    grid = f"/catalogues/{scene.catalogue_id}/review/crops/"
    shown = re.findall(r'name="shown" value="(\d+)"', browser.get(grid).text)
    browser.post(f"{grid}judge/", {"actions": "reject accept", "detections": finds[1].pk, "shown": shown})
    assert statuses(scene) == ["accepted", "rejected", "accepted"]
    page = browser.get(grid).text
    assert "No crops wait" in page
    browser.post(f"{grid}undo/", {"events": re.findall(r'name="events" value="(\d+)"', page)})
    assert statuses(scene) == ["unreviewed"] * 3


def test_a_crop_shows_its_square_of_the_scene_also_past_the_frame(browser, scene, finds):
    outline = [[[-50, 100], [400, 100], [400, 600], [-50, 600]]]
    Detection.objects.filter(pk=finds[0].pk).update(outline=outline)
    crop = Image.open(io.BytesIO(browser.get(f"/detections/{finds[0].pk}/crop.jpg").content)).convert("L")
    left, top, side = pictures.square_around(outline)
    wanted = Image.fromarray(samples.scene().pixels).crop((left, top, left + side, top + side)).resize(crop.size)
    inside = np.s_[:, round(-left / side * crop.width) + 2 :]
    assert np.abs(np.array(crop, int) - wanted)[inside].mean() < 3


def test_the_queue_assigns_all_that_it_shows_and_leads_from_scene_to_scene(browser, scene, owner):
    queue = f"/catalogues/{scene.catalogue_id}/review/"
    browser.post(f"{queue}assign/?show=unassigned", {"every": "on", "assignee": owner.pk})
    assert "table.png" in browser.get(queue, {"show": "mine"}).text
    assert browser.get(f"{queue}next/").url == scene.get_absolute_url()
    assert "No other scene waits" in browser.get(f"{queue}next/", {"after": scene.pk}, follow=True).text
