import pytest

from tests.model.study import ROWS, build, notices, refusal, study


def test_the_censored_rows_are_counted_and_a_status_gets_its_other_reading():
    message = notices(build("rt | cens(hit) ~ x", study(hit=[1, 1, 0] * 8)))["censored_rows"]
    assert message.startswith("16 of the 24 rows are censored on the right.") and "`cens(hit == 0)`" in message
    turned = notices(build("rt | cens(hit == 0) ~ x", study(hit=[1, 1, 0] * 8)))["censored_rows"]
    assert turned == "8 of the 24 rows are censored on the right."


def test_censoring_is_counted_in_cases_and_by_kind():
    table = study(c=["left", "none", "right"] * 8, k=[1, 2, 3] * 8)
    message = notices(build("y | cens(c) + weights(k) ~ x", table))["censored_rows"]
    assert message == "32 of the 48 cases are censored: 24 on the right and 8 on the left."


@pytest.mark.parametrize(
    ("codes", "says", "censored"),
    [
        ([1, 2, 2], "is coded `1` and `2`", "1"),
        ([0, 1, 2], "`0`, `1` and `2`", "0"),
        (["alive", "dead", "dead"], "`dead`", '"alive"'),
    ],
)
def test_another_coding_of_a_status_is_named_with_what_to_write(codes, says, censored):
    table, term = study(status=codes * 8), f"cens(status == {censored})"
    detail = refusal("rt | cens(status) ~ x", table).detail
    assert says in detail and f"`{term}`" in detail
    assert build(f"rt | {term} ~ x", table).design.response.censoring.tolist() == [1, 0, 0] * 8


@pytest.mark.parametrize(
    ("weights", "too"), [([9700, 9900], "narrow"), ([1.5, 3.25], "narrow"), ([0.03, 0.05], "wide")]
)
def test_weights_far_from_one_are_pointed_to_scaling(weights, too):
    table = study(w=weights * (ROWS // 2))
    message = notices(build("y | weights(w) ~ x", table))["weights_as_counts"]
    assert f"too {too}: write `weights(w, scale = TRUE)`" in message
    assert not notices(build("y | weights(w, scale = TRUE) ~ x", table))


def test_small_counts_need_no_notice():
    assert not notices(build("y | weights(k) ~ x"))


@pytest.mark.parametrize(("response", "family"), [("b", "`bernoulli`"), ("a", "`categorical`")])
def test_a_response_of_words_is_told_to_choose_a_family(response, family):
    detail = refusal(f"{response} ~ x").detail
    assert "Choose another `family`" in detail and family in detail


def test_a_word_among_numbers_is_a_cell_to_correct():
    assert "family" not in refusal("y ~ x", study(y=["oops", *map(str, range(ROWS - 1))])).detail
