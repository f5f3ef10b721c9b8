import pytest

from stanchion.model.names import distinct, find_name

NAMES = ["b_TypeBD II", "b_I(x^2)", "b_poly(x, 2)1", "b_ga b", "b_ga,b", "r_g[Group A,I(x^2)]"]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("b_TypeBDII", "b_TypeBD II"),
        ("b_IxE2", "b_I(x^2)"),
        ("b_poly(x,2)1", "b_poly(x, 2)1"),
        ("r_g[Group.A,IxE2]", "r_g[Group A,I(x^2)]"),
        ("b_ga,b", "b_ga,b"),
        ("b_gab", None),
    ],
)
def test_the_spelling_of_brms_serves_where_it_is_unambiguous(spelling, name):
    assert find_name(spelling, NAMES) == name


def test_a_numbered_name_takes_none_that_is_in_use():
    assert distinct(["a", "a", "a#2", "a"]) == ["a", "a#3", "a#2", "a#4"]
