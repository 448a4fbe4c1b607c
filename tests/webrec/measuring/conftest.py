import pytest

from tests import benches, samples


@pytest.fixture
def washers(upload, train):
    upload(benches.drawing_files())
    return train()


@pytest.fixture
def recognised(api, washers, add_scene, work):
    def add(bench, **fields):
        scene = add_scene(samples.png(bench.scene.pixels), **fields)
        work()
        return scene

    return add
