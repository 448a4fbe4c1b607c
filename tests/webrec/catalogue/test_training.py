import pytest

from recognition import recognize
from recognition.methods import PROPOSERS
from tests import samples
from tests.pictures import LATCH, backlit, pose, shape
from webrec.catalogue import training
from webrec.jobs.models import Queue, State

pytestmark = pytest.mark.django_db


def states(index):
    return dict(index.artefacts.values_list("name", "job__state"))


def changes(api, catalogue):
    return api.get(f"/api/v1/catalogues/{catalogue.pk}/status/").json()["changes"]


def test_an_index_is_in_use_while_the_slow_methods_still_train(catalogue, trained):
    assert catalogue.active_index == trained
    assert set(states(trained)) == {"shapes", *PROPOSERS}
    assert (states(trained)["fragments"], states(trained)["css"]) == (State.DONE, State.QUEUED)


def test_a_new_training_stops_the_slow_ones_that_nobody_waits_for(trained, train, add_scene):
    add_scene(method="five-lines")
    train()
    assert (states(trained)["css"], states(trained)["five-lines"]) == (State.CANCELLED, State.DONE)


def test_in_a_large_catalogue_other_methods_wait_to_be_asked_for(api, upload, train, monkeypatch):
    monkeypatch.setattr(training, "MAX_PARTS_FOR_ALL_METHODS", 1)
    upload(samples.model_files())
    index = train()
    assert set(states(index)) == set(training.essential_names())
    api.post(f"/api/v1/indexes/{index.pk}/train/", {"method": "css"})
    assert index.artefacts.get(name="css").job.queue == Queue.SLOW_TRAINING


def test_training_is_handed_the_former_artefact_and_the_seed(trained, train, monkeypatch):
    given, real = {}, training.train_artefact

    def spy(name, parts, how):
        given[name] = how
        return real(name, parts, how)

    monkeypatch.setattr(training, "train_artefact", spy)
    train()
    former = training.open_artefact(trained.artefacts.get(name="fragments"))
    assert (given["fragments"].previous.facts, given["fragments"].seed) == (former.facts, 0)


def test_an_index_keeps_the_parts_as_they_were_when_train_was_pressed(api, catalogue, upload, work):
    upload(samples.model_files())
    api.post("/api/v1/indexes/", {"catalogue": catalogue.pk})
    api.post(f"/api/v1/parts/{catalogue.parts.first().pk}/archive/")
    work()
    assert len(training.open_index(catalogue.indexes.get(), "auto").engine.part_names) == 4


def test_changes_since_training_are_counted_until_the_next(api, catalogue, trained, upload, train):
    renamed, one_sided, archived, _ = catalogue.parts.all()
    api.patch(f"/api/v1/parts/{renamed.pk}/", {"name": "Other"}, format="json")
    api.patch(f"/api/v1/parts/{one_sided.pk}/", {"reversible": False}, format="json")
    api.post(f"/api/v1/parts/{archived.pk}/archive/")
    upload({"bracket.dxf": samples.dxf(samples.BRACKET)})
    assert changes(api, catalogue) == {"new": 1, "changed": 1, "removed": 1}
    assert [part.name for part in training.pinned_parts(train()) if not part.reversible] == [one_sided.key]
    assert changes(api, catalogue) == {"new": 0, "changed": 0, "removed": 0}


def test_warnings_name_their_parts(browser, upload, train):
    upload({"steel 2 mm.dxf": samples.dxf(samples.BRACKET), "steel 3 mm.dxf": samples.dxf(samples.BRACKET)})
    page = browser.get(train().get_absolute_url()).text
    assert ">steel 2 mm</a>" in page
    assert ">steel 3 mm</a>" in page


def test_a_small_change_is_stored_as_a_delta_on_the_first_index(api, catalogue, trained, upload, train):
    upload({"latch.dxf": samples.dxf(*shape(LATCH).rings)})
    whole, scene = trained.artefacts.get(name="fragments"), backlit(shape(LATCH).transformed(pose(300, 200)))
    for index in (train(), train()):
        delta = index.artefacts.get(name="fragments")
        assert delta.base == whole and delta.size < whole.size / 2
        [found] = recognize(training.open_index(index, "auto").engine, scene).detections
        assert found.part == catalogue.parts.get(name="latch").key
