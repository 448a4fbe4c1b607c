import cv2
import numpy as np
import pytest
import shapely
from django.core.files.base import ContentFile

from recognition.geometry.outlines import Outline
from recognition.synthetic.raster import model_image
from webrec.catalogue import uploading
from webrec.catalogue.models import Catalogue
from webrec.jobs.models import Queue
from webrec.scenes import requesting

ARROW = Outline((np.array([(0, 20), (60, 20), (60, 0), (100, 35), (60, 70), (60, 50), (0, 50)], float),))
DISC = Outline.from_polygon(shapely.Point(0, 0).buffer(40))


def png(outline, side=440):
    return ContentFile(cv2.imencode(".png", model_image(outline, side)[0])[1].tobytes(), "scene.png")


@pytest.fixture
def scene_of(team, owner, browser, work):
    """Makes a catalogue of the given model files, and has the method recognise an arrow with it."""

    def make(files):
        catalogue = Catalogue.objects.create(team=team, name="Signs")
        uploading.add_files(catalogue.uploads.create(), list(files.items()))
        work()
        planned = requesting.plan(catalogue, requesting.Options("five-lines"), owner)
        (scene,) = requesting.add_scenes(catalogue.batches.create(), [png(ARROW, 300)], planned, Queue.BATCH)
        work(list(Queue))
        browser.post(f"/scenes/{scene.pk}/methods/five-lines/")
        work()
        return scene

    return make


def page(browser, kind, row, query=""):
    return browser.get(f"/{kind}/{row.pk}/methods/five-lines/{query}")


def test_the_pages_show_the_polygon_the_space_and_the_search(browser, scene_of):
    scene = scene_of({"arrow.views/a.png": png(ARROW), "arrow.views/b.png": png(ARROW, 350), "disc.png": png(DISC)})
    arrow, disc = scene.catalogue.parts.order_by("name")
    assert "7 straight sides, matched to view 1" in page(browser, "parts", arrow).text
    assert "cannot find this part" in page(browser, "parts", disc).text
    training = page(browser, "indexes", scene.recognition.index)
    assert (training.text.count('class="scatter"'), training.context["unfit"]) == (7, [disc.key])
    assert "∞" in training.text
    assert page(browser, "indexes", scene.recognition.index, "?polygon=1").status_code == 404
    assert "7 sides from corner to corner" in page(browser, "scenes", scene).text


def test_the_pages_say_when_no_part_is_a_polygon(browser, scene_of):
    scene = scene_of({"disc.png": png(DISC)})
    assert "Too few straight sides" in page(browser, "indexes", scene.recognition.index).text
    assert "No part in this index" in page(browser, "scenes", scene).text
