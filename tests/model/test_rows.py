import numpy as np
import pytest

from stanchion.errors import DataError
from stanchion.model.build import build_model
from stanchion.model.rows import make_design
from stanchion.schemas.model import ModelRequest
from stanchion.tables.read import from_columns, from_records
from tests.model.study import STUDY, build, study


def coded(model, *records, **options):
    return make_design(model, from_records(records), response=False, **options)


def refused(model, *records, **options):
    with pytest.raises(DataError) as caught:
        coded(model, *records, **options)
    return caught.value


@pytest.mark.parametrize("rows", [[5], [7, 2], [23, 0, 0, 11], list(range(23, -1, -1))])
def test_a_row_is_coded_alike_whatever_rows_come_with_it(rows):
    formula = "y ~ a * b + poly(x, 2) + scale(w) + bs(rt, df = 4) + I(k - mean(k)) + offset(log(n)) + (x | g/b)"
    built = build(formula, factors={"a": {"contrasts": "sum"}})
    new = from_columns({name: [column[row] for row in rows] for name, column in reversed(STUDY.items())})
    design, expected = make_design(built.model, new), built.design.take(np.array(rows))
    np.testing.assert_allclose(design.X["mu"], expected.X["mu"])
    np.testing.assert_allclose(design.offsets["mu"], expected.offsets["mu"])
    for name, group in expected.groups.items():
        assert design.groups[name].index.tolist() == group.index.tolist()
        np.testing.assert_allclose(design.groups[name].Z, group.Z)


def test_an_unseen_level_of_a_population_factor_is_always_refused():
    error = refused(build("y ~ a + (1 | g)").model, {"a": "p", "g": "A"}, {"a": "s", "g": "A"}, new_levels="number")
    assert error.fields == {"column": "a", "levels": ("s",), "rows": [2]}


def test_unseen_groups_are_refused_or_each_numbered():
    model = build("y ~ (1 | g)").model
    records = [{"g": f"new{k % 20:02}"} for k in range(40)] + [{"g": "B"}]
    assert refused(model, *records).code == "unseen_level"
    group = coded(model, *records, new_levels="number").groups["g"]
    assert group.index.tolist() == [*range(4, 24), *range(4, 24), 1]
    assert group.new_levels == tuple(f"new{k:02}" for k in range(20))


def test_a_null_group_is_refused_with_its_row():
    error = refused(build("y ~ (1 | g)").model, {"g": "A"}, {"g": None}, new_levels="number")
    assert error.fields == {"column": "g", "rows": [2]}


def test_a_new_parent_makes_its_children_new():
    model = build("y ~ (1 | g/b)").model
    groups = coded(model, {"g": "B", "b": "v"}, {"g": "Z", "b": "v"}, {"g": "A", "b": "t"}, new_levels="number").groups
    assert groups["g"].index.tolist() == [1, 4, 0]
    levels = (*model.groupings[1].levels, *groups["g:b"].new_levels)
    assert [levels[k] for k in groups["g:b"].index] == ["B_v", "Z_v", "A_t"]
    assert groups["g:b"].index[1:].min() == 8


def test_an_unseen_pair_of_seen_labels_is_a_new_group():
    model = build("y ~ (1 | g:h)", study(h=[g.lower() for g in STUDY["g"]])).model
    assert refused(model, {"g": "A", "h": "b"}).fields["levels"] == ("A_b",)


@pytest.mark.parametrize("true", [True, 1, 1.0, "TRUE", "true", "T"])
def test_truth_values_are_converted_by_the_stored_type(true):
    model = build("y ~ flag + I(flag * x)", study(flag=[True, False] * 12)).model
    assert coded(model, {"flag": true, "x": 3}).X["mu"].tolist() == [[1, 1, 3]]


@pytest.mark.parametrize(
    ("formula", "cell", "types"), [("y ~ flag", 2, "boolean|number"), ("y ~ x", "tall", "number|text")]
)
def test_what_cannot_be_converted_names_both_types(formula, cell, types):
    error = refused(build(formula, study(flag=[True, False] * 12)).model, {"flag": cell, "x": cell})
    assert "type was {} in the fit, and is {} here".format(*types.split("|")) in error.detail


@pytest.mark.parametrize(
    ("fitted", "new"), [(["01/02/2024", "13/02/2024"], "01/02/2024"), (["05/05/2024", "01/02/2024"], "05/05/2024")]
)
def test_a_fitted_date_that_new_rows_read_another_way_is_no_new_group(fitted, new):
    data = from_records([{"y": k % 5, "day": fitted[k % 2]} for k in range(12)])
    model = build_model(ModelRequest(formula="y ~ (1 | day)"), data).model
    assert "Write dates as 2024-01-31" in refused(model, {"day": new}, new_levels="number").detail


def test_numbers_and_dates_may_come_as_text():
    model = build("y ~ x + day + (1 | k)", study(day=[f"1970-01-{day:02}" for day in range(1, 25)])).model
    design = coded(model, {"x": "2.5", "day": "1970-01-11", "k": "2.0"})
    assert (design.X["mu"].tolist(), design.groups["k"].index.tolist()) == ([[1, 2.5, 10]], [1])


def test_a_padded_number_is_not_the_group_without_its_zero():
    assert refused(build("y ~ (1 | k)").model, {"k": "01"}).code == "unseen_level"


def test_a_number_that_two_labels_spell_is_refused():
    model = build("y ~ (1 | g)", study(g=["1.1", "1.10", "1.2"] * 8)).model
    assert coded(model, {"g": "1.10"}).groups["g"].index == 1
    assert refused(model, {"g": 1.2}, {"g": 1.1}).fields == {"column": "g", "rows": [2]}


def test_merged_levels_are_known_by_old_and_new_labels():
    model = build("y ~ a", factors={"a": {"merge": {"qr": ["q", "r"]}}}).model
    assert coded(model, {"a": "r"}, {"a": "qr"}, {"a": "p"}).X["mu"][:, 1].tolist() == [1, 1, 0]


@pytest.mark.parametrize("absent", ["n", "x"])
def test_trials_and_offsets_that_are_needed_must_be_there(absent):
    model = build("k | trials(n) + weights(w) ~ offset(x)", family="binomial").model
    record = {"n": 7, "x": 0.5}
    design = coded(model, record)
    assert (design.response.trials, design.offsets["mu"], design.response.weights) == (7, 0.5, None)
    del record[absent]
    assert refused(model, record).fields["column"] == absent


def test_columns_that_the_question_does_not_need_may_be_absent():
    model = build(["y | trunc(lb = k) ~ x + (w | g)", "sigma ~ b + (1 | a)"]).model
    assert coded(model, {"x": 1, "b": "u"}, groups=(), additions=()).groups == {}
    assert list(coded(model, {"b": "u", "a": "p"}, dpars=["sigma"], additions=()).groups) == ["a"]
    assert coded(model, {"x": 1, "w": 2}, dpars=["mu"], additions=(), new_levels="all").groups["g"].index == 4
    assert coded(build("y ~ 1").model, {}, {}).X["mu"].tolist() == [[1], [1]]
