import subprocess
import sys

import psutil
import pytest

from recognition import compiling

JOB = """
import io, sys
import numpy as np
from recognition import Index, Part, recognize
from recognition.compiled.kernels import Kernel
from recognition.measuring.settings import Measuring, Spec
from recognition.reading.models import examine
from recognition.snapping import Hint, snap
from recognition.synthetic import benches, patterns, prints, scenes, settings, shapes
from recognition.warming import warm_up
from tests import samples

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("recognition")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Kernel)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.dispatcher.signatures}

rng = np.random.default_rng(0)
parts = shapes.catalogue(9, rng, (shapes.plate, shapes.figure, shapes.plain))
pictures = [scenes.compose(parts, setting, rng).pixels for setting in (settings.BACKLIT, settings.WORKSHOP) * 2]
bench = benches.compose_bench([Part("a", (benches.sized(parts[0].views[0], 80),))], benches.SHEET, rng).scene.pixels
warm_up()
before, index = compiled(), Index.train(parts)
for pixels in [*pictures, pictures[-1].repeat(2, 0).repeat(2, 1)]:
    recognize(index, pixels, explain=True)
recognize(index.updated([Part("new", (shapes.plate(rng),))]), np.broadcast_to(pictures[0], pictures[0].shape))
snap(parts[0], pictures[1], Hint((600, 400)), pictures[1].shape[1::-1])
mark = patterns.pattern_part("mark", crop := patterns.logo(rng, 90))
marked = patterns.laid_on(np.full((300, 400), 90), crop, patterns.scattered(crop, (400, 300), [0.6, 1], rng, tilt=20))
recognize(Index.train([mark]), patterns.taken(marked, rng), explain=True)
snap(mark, patterns.taken(marked, rng), Hint((200, 150)), (400, 300))
for model in (samples.png(pictures[1]), *samples.model_files().values()):
    examine(io.BytesIO(model), "part.png")
examine(io.BytesIO(samples.dxf(*parts[0].views[0].rings)), "part.dxf")
recognize(index, bench, measuring=Measuring(spec=Spec(tolerance=0.5, thickness=3)))
faced = [*prints.printed_parts(4, rng), *prints.etched_revisions(rng)]
for index in (index := Index.train(faced), index.updated([prints.marked_link(rng)])):
    recognize(index, scenes.compose(faced, settings.PRINTS, rng).pixels)
print(len(before) > 20, sorted(compiled() - before))
"""


def test_a_first_job_compiles_nothing_after_warming_up():
    assert subprocess.check_output([sys.executable, "-c", JOB], text=True).strip() == "True []"


@pytest.fixture
def compile_with(tmp_path, monkeypatch):
    """Runs a stage of quick strands, and gives the number of processes that it took."""
    (tmp_path / "installed").write_text("a file, so that not even root can make a folder in it")
    monkeypatch.setattr(compiling, "folders", lambda: [tmp_path / "installed" / "kernels", tmp_path])

    def run(*strands):
        compiling.compile_engine([compiling.Stage("test", "Testing", strands, 1)], on_start=(started := []).append)
        return len(started)

    return run


def test_a_stage_runs_until_it_has_once_gone_well(compile_with):
    assert [compile_with("missing"), compile_with("_scene"), compile_with("_scene")] == [1, 1, 0]


def test_a_cancelled_stage_leaves_no_process(tmp_path, monkeypatch):
    def cancel(stage, done):
        raise KeyboardInterrupt

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        compiling.compile_engine(progress=cancel, on_start=(started := []).append)
    assert len(started) == 2 and not any(map(psutil.pid_exists, started))
