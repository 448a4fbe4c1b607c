import subprocess
import sys

from recognition import warming

JOB = """
import sys
import numpy as np
from numba.core.dispatcher import Dispatcher
from recognition import Index, recognize
from recognition.synthetic import scenes, settings, shapes
from recognition.warming import warm_up

def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("recognition")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}

rng = np.random.default_rng(0)
parts = shapes.catalogue(9, rng, (shapes.plate, shapes.figure, shapes.plain))
pictures = [scenes.compose(parts, setting, rng).pixels for setting in (settings.BACKLIT, settings.WORKSHOP) * 2]
warm_up()
before, index = compiled(), Index.train(parts)
for pixels in [*pictures, pictures[-1].repeat(2, 0).repeat(2, 1)]:
    recognize(index, pixels, explain=True)
print(len(before) > 20, sorted(compiled() - before))
"""


def test_a_first_job_compiles_nothing_after_warming_up():
    assert subprocess.check_output([sys.executable, "-c", JOB], text=True).strip() == "True []"


def test_an_installation_warms_up_once_for_each_method(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(warming, "folders", lambda: [tmp_path / "cannot be written", tmp_path])
    monkeypatch.setattr(warming, "warm_up", calls.append)
    for method in ("auto", "auto", "css"):
        warming.compile_once(method, lambda: calls.append("announced"))
    assert calls == ["announced", "auto", "announced", "css"]
