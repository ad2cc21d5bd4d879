import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpstudio.export.svg_plot import Mark, Plot


def parts(plot, tag):
    return list(ElementTree.fromstring(plot.svg()).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def path_in(plot, colour):
    return next(path.get("d") for path in parts(plot, "path") if colour in (path.get("fill"), path.get("stroke")))


@pytest.mark.parametrize(("log_y", "heights"), [(False, [200, 400, 800]), (True, [1, 100, 1000])])
def test_a_point_lies_where_its_ticks_are(log_y, heights):
    plot = Plot("x", "y", whole_x=True, log_y=log_y)
    plot.add(Mark.CIRCLES, [3, 5, 7], heights, "red", 4)
    labels = {text.text: (float(text.get("x")), float(text.get("y")) - 4) for text in parts(plot, "text")}
    centres = np.array(re.findall(r"M(\S+) (\S+)m", path_in(plot, "red")), float)
    expected = [(labels[str(x)][0], labels[str(y)][1]) for x, y in zip([3, 5, 7], heights, strict=True)]
    np.testing.assert_allclose(centres, expected, atol=0.11)


def test_lines_and_bands_break_where_they_are_undefined():
    plot, x, y = Plot("x", "y"), np.arange(5.0), np.array([1, 2, np.inf, 4, 5])
    plot.add(Mark.LINE, x, y, "red", 1)
    plot.band(x, y - 1, y + 1, "blue", 0.5, "")
    assert path_in(plot, "red").count("M") == path_in(plot, "blue").count("M") == 2


@pytest.mark.filterwarnings("error")
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.floats(), st.floats()), max_size=4), st.booleans(), st.text(max_size=5))
def test_any_values_and_labels_give_a_whole_picture(points, is_error_plot, label):
    plot = Plot(label, label, whole_x=is_error_plot, log_y=is_error_plot)
    for mark in (Mark.LINE, Mark.TRIANGLES):
        plot.add(mark, *np.reshape(points, (-1, 2)).T, "red", 1, label)
    assert not re.search("nan|inf", "".join(path.get("d") for path in parts(plot, "path")))
    assert len(parts(plot, "text")) < 40
