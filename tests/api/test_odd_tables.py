"""A file in a local dialect, with odd names and labels, from its upload to predictions."""

import numpy as np
import pytest

LEVELS = ["x[1]", "a,b", "R&D", "None", "é"]
GROUPS = ["01", "1", "02", "2", "03", "3"]


@pytest.fixture(scope="module")
def path(fit, upload):
    """Level k adds 10 k to the response and group k adds k, with little noise."""
    rng = np.random.default_rng(1)
    lines = ["Étude 2", "", "Reaction Time;ö;total.fruits;*"]
    for level, group in np.ndindex(len(LEVELS), len(GROUPS)):
        for x in rng.normal(size=3):
            y = 10 * level + group + x + rng.normal(0, 0.1)
            lines.append(
                ";".join([f"{y:.2f}".replace(".", ","), LEVELS[level], f"{x:.2f}".replace(".", ","), GROUPS[group]])
            )
    request = {
        "dataset": upload("\r\n".join(lines).encode("cp1252")),
        "formula": "`Reaction Time` ~ ö + scale(total.fruits) + (1 | `*`)",
        "factors": {"ö": {"levels": LEVELS}},
        "sampler": {"seed": 1},
    }
    return f"/v1/fits/{fit(request)['id']}"


def test_estimates_stay_with_their_labels(api, path):
    means = {row["parameter"]: row["mean"] for row in api.get(f"{path}/summary").json()["rows"]}
    assert [means[f"b_ö{level}"] for level in LEVELS[1:]] == pytest.approx([10, 20, 30, 40], abs=0.15)
    effects = {row["level"]: row["mean"] for row in api.get(f"{path}/ranef").json()["rows"]}
    assert [effects[group] - effects["01"] for group in GROUPS] == pytest.approx(range(6), abs=0.15)


def test_any_label_can_be_named_in_a_hypothesis(api, path):
    reply = api.post(
        f"{path}/hypotheses", json={"expressions": ["`b_öR&D` - `b_öa,b`", "`r_*[1,Intercept]` - `r_*[01,Intercept]`"]}
    )
    assert [row["mean"] for row in reply.json()["rows"]] == pytest.approx([10, 1], abs=0.15)


def test_new_rows_are_coded_by_the_labels_of_the_fit(api, path):
    data = [{"ö": "None", "total.fruits": 1, "*": "02"}, {"ö": "x[1]", "total.fruits": 0, "*": "2"}]
    reply = api.post(f"{path}/predictions", json={"data": data})
    assert [row["mean"] for row in reply.json()["rows"]] == pytest.approx([33, 3], abs=0.15)


def test_marginal_means_are_by_label(api, path):
    rows = api.post(f"{path}/marginal-means", json={"by": ["ö"], "at": {"total.fruits": [0]}}).json()["rows"]
    assert [row["ö"] for row in rows] == LEVELS
    assert np.diff([row["mean"] for row in rows]) == pytest.approx([10] * 4, abs=0.15)
