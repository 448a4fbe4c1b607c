from textwrap import dedent

import pytest

from recognition.compiled import cache


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def load(step=1, operation="+", call="inner(x)"):
        source = f"""
            from recognition.compiled.kernels import kernel
            STEP = {step}
            @kernel
            def inner(x): return x {operation} STEP
            @kernel
            def outer(x): return {call}
        """
        names = {"__name__": "recognition"}
        exec(dedent(source), names)
        return names["outer"]

    return load


def was_compiled(kernel):
    return bool(kernel.dispatcher.stats.cache_misses)


def test_a_kernel_is_compiled_once(load):
    first, second = load(), load()
    assert (first(1), second(1)) == (2, 2)
    assert (was_compiled(first), was_compiled(second)) == (True, False)


def test_a_callee_is_compiled_once_for_all_constants(load):
    outer = load(call="inner(1) + inner(2) + inner(x)")
    assert outer(3) == 9
    assert len(outer.py_func.__globals__["inner"].callee.signatures) == 1


def test_a_changed_callee_or_constant_is_noticed(load):
    assert [load()(5), load(step=2)(5), load(operation="-")(5)] == [6, 7, 4]


def test_a_folder_that_cannot_be_written_is_passed_over(load, tmp_path, monkeypatch):
    (tmp_path / "installed").write_text("a file, so that not even root can make a folder in it")
    monkeypatch.setattr(cache, "folders", lambda: [tmp_path / "installed" / "kernels", tmp_path / "own"])
    load()(1)
    again = load()
    assert again(1) == 2
    assert not was_compiled(again)


def test_a_file_that_was_cut_short_is_compiled_again(load):
    load()(1)
    for saved in cache.folders()[0].iterdir():
        saved.write_bytes(saved.read_bytes()[:100])
    assert load()(1) == 2
