import pytest

from stanchion.plots.render import Renderer

SPEC = {"data": {"values": [{}]}, "mark": {"type": "text", "text": "two\nlines é"}}


@pytest.fixture(scope="module")
def renderer():
    renderer = Renderer()
    yield renderer
    renderer.stop()


def test_a_figure_that_fails_spoils_no_other(renderer):
    with pytest.raises(RuntimeError, match="could not be drawn"):
        renderer.render({"mark": "no such mark"}, "svg")
    assert "lines é" in renderer.render(SPEC, "svg").decode()


def test_a_process_that_died_is_replaced(renderer):
    process = renderer.start()
    process.kill()
    process.wait()
    assert renderer.render(SPEC, "png").startswith(b"\x89PNG")


def test_the_process_ends_with_its_parents_pipe(renderer):
    process = renderer.start()
    process.stdin.close()
    assert process.wait(60) == 0
