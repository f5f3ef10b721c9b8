import pytest

from tests.model.study import ROWS, build, notices, refusal, study


@pytest.mark.parametrize(
    ("pair", "categories", "told"),
    [
        ([0, 1], ("0", "1"), False),
        ([False, True], ("FALSE", "TRUE"), False),
        ([1, 2], ("1", "2"), True),
        (["no", "Yes"], ("no", "Yes"), True),
    ],
)
def test_the_second_label_is_the_success(pair, categories, told):
    built = build("y ~ 1", study(y=pair[::-1] * 12), family="bernoulli")
    assert (built.model.categories, built.design.response.y[:2].tolist()) == (categories, [1, 0])
    assert (f"success is `{categories[1]}`" in notices(built).get("success_label", "")) == told


def test_declared_levels_choose_the_success():
    built = build("b ~ 1", family="bernoulli", factors={"b": {"levels": ["v", "u"]}})
    assert built.design.response.y[:2].tolist() == [1, 0]


def test_all_ones_are_all_successes():
    built = build("y ~ 1", study(y=[1] * ROWS), family="bernoulli")
    assert built.design.response.y.all()
    assert "no failure" in notices(built)["separation"]


@pytest.mark.parametrize("factors", [{}, {"y": {"levels": [1, 2, 3, 4]}}])
def test_an_ordinal_category_without_rows_keeps_its_place(factors):
    built = build("y ~ x", study(y=[1, 2, 4] * 8), family="cumulative", factors=factors)
    assert built.design.response.y[:3].tolist() == [0, 1, 3]
    assert built.model.parameter_names == ("b_Intercept[1]", "b_Intercept[2]", "b_Intercept[3]", "b_x", "disc")
    assert "is `3`" in notices(built)["unused_categories"]


def test_ordinal_labels_need_an_order():
    assert "Declare its `levels`" in refusal("a ~ x", family="cumulative").detail
    assert build("a ~ x", family="cumulative", factors={"a": {"levels": ["r", "p", "q"]}}).design.response.y[0] == 1


def test_each_category_but_the_first_has_the_formula_or_its_own():
    model = build(["a ~ x", "mur ~ 1"], family="categorical", priors=[{"prior": "normal(0, 7)"}]).model
    assert model.parameter_names == ("b_muq_Intercept", "b_muq_x", "b_mur_Intercept")
    assert str(model.priors["b_muq_x"]) == "normal(0, 7)"
