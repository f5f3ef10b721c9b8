"""Hold our design matrices against R's model.matrix and lme4's group terms, on generated formulas and tables.

    python -m benchmarks.r_designs [--cases 1000] [--seed 1] [--keep 120]

It needs Rscript on the PATH, with lme4 and jsonlite. A column is compared by its label, its place, and its sum with
the weights sin(1), sin(2)...; on the fitted rows and on new ones. Where R's matrix lacks full rank we must refuse the
model. `--keep` saves the first cases with R's answers, for the tests.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from stanchion.errors import DataError
from stanchion.model.build import build_model
from stanchion.model.rows import make_design
from stanchion.schemas.model import ModelRequest
from stanchion.tables.read import from_columns

SAMPLE = Path(__file__).parents[1] / "tests" / "model" / "r_designs.json"

FACTORS = ["a", "b", "c", "flag", "factor(k)", "I(x > 1)"]
NUMBERS = ["x", "z", "log(w)", "sqrt(w)", "I(x^2)", "I(x * z + 1)", "exp(z/2)", "scale(z)", "scale(w, center = FALSE)"]
BASES = [
    "poly(x, 2)",
    "poly(z, 3)",
    "poly(z, 2, raw = TRUE)",
    "bs(x)",
    "bs(z, df = 5)",
    "bs(x, df = 4, degree = 2)",
    "bs(z, knots = c(-0.5, 0.5), degree = 1)",
    "ns(x, 3)",
    "ns(z, df = 4, intercept = TRUE)",
    "ns(x, knots = c(0.5, 1.5), Boundary.knots = c(0, 2))",
]
EFFECTS = ["1", "x", "0 + x", "x + z", "a", "0 + a", "x * b", "0 + x:b", "poly(z, 2)", "b + flag - 1", "log(w)"]


def random_table(rng):
    """Unbalanced, so that some cells are empty."""
    rows = rng.randint(50, 80)

    def labels(*levels):
        return rng.choices(levels, [rng.uniform(1, 4) for _ in levels], k=rows)

    def numbers(draw):
        return [round(draw(), 3) for _ in range(rows)]

    return {
        "y": numbers(rng.random),
        "x": numbers(lambda: rng.gauss(1, 1)),
        "z": numbers(lambda: rng.gauss(0, 1)),
        "w": numbers(lambda: rng.uniform(0.5, 9)),
        "k": labels(2, 10, 1),
        "flag": labels(True, False),
        "a": labels("p", "q", "r"),
        "b": labels("u", "v"),
        "c": labels("k", "l", "m", "n", "o"),
        "g": labels(*"abcdefg"),
        "h": labels(*"xyz"),
        "i": labels("s", "t"),
    }


def random_terms(rng, variables, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(variables)
    left, right = (random_terms(rng, variables, depth - 1) for _ in range(2))
    left, right = (f"({side})" if rng.random() < 0.5 else side for side in (left, right))
    if rng.random() < 0.1:
        return f"({' + '.join(rng.sample(variables, 3))})^{rng.choice([2, 3])}"
    return left + rng.choice([" + ", " + ", " + ", " * ", " * ", ":", "/", " %in% "]) + right


def random_case(rng, tables):
    variables = rng.sample(FACTORS[:3] * 2 + FACTORS + NUMBERS[:2] * 3 + NUMBERS + BASES, 8)
    variables = list(dict.fromkeys([*variables, "a", "x", "b"]))[:4]
    right = rng.choice(["", "", "", "0 + ", "1 + ", "-1 + "]) + random_terms(rng, variables, rng.choice([1, 2, 2]))
    if rng.random() < 0.25:
        right += f" - {':'.join(rng.sample(variables, rng.choice([1, 2])))}"
    population = f"y ~ {right}{rng.choice(['', '', '', '', ' - 1', ' + 0', ' + offset(w)'])}"
    groups = rng.choice([[], ["g"], ["g"], ["g", "h"], ["g/h"], ["g:h", "i"], ["h/i/g"]])
    terms = [
        f"({rng.choice(['x', 'x + z', '0 + x + z'])} || {g})"
        if rng.random() < 0.2
        else f"({rng.choice(EFFECTS)} | {g})"
        for g in groups
    ]
    kinds = ["treatment", "treatment", "sum", "helmert", "polynomial"]
    return {
        "table": rng.randrange(tables),
        "population": population,
        "formula": " + ".join([population, *terms]),
        "contrasts": {name: rng.choice(kinds) for name in "abc"},
    }


def differences(columns, case, answer):
    """What differs between our design and R's answer, in words."""
    factors = {name: {"contrasts": kind} for name, kind in case["contrasts"].items()}
    try:
        built = build_model(ModelRequest(formula=case["formula"], factors=factors), from_columns(columns))
    except DataError as error:
        if answer["full_rank"] or error.code not in ("aliased_columns", "empty_cell"):
            yield f"refused: {error}"
        return
    model, design = built.model, built.design
    if not answer["full_rank"]:
        yield "accepted, though R's matrix lacks full rank"
    if (labels := [b.label for b in model.predictors[0].coefficients]) != _labels(answer["labels"]):
        yield f"columns {labels}, R {answer['labels']}"
        return
    new = columns | {"x": 1.5 * np.array(columns["x"]) - 1, "z": np.array(columns["z"]) + 0.7}
    for name, X in ("X", design.X["mu"]), ("new_X", make_design(model, from_columns(new)).X["mu"]):
        if not _agree(X, answer[name]):
            yield f"the values of {name}"
    ours = {}
    for grouping in model.groupings:
        blocks = [block.members for block in grouping.blocks]
        blocks += [(k,) for k in range(len(grouping.effects)) if not any(k in members for members in blocks)]
        for members in blocks:
            key = tuple(sorted(grouping.variables)), tuple(grouping.effects[k].label for k in members)
            ours[key] = design.groups[grouping.name].Z[:, members], design.groups[grouping.name].index
    theirs = {(tuple(term["group"]), tuple(_labels(term["labels"]))): term for term in answer["terms"]}
    if ours.keys() != theirs.keys():
        yield f"group terms {sorted(ours)}, lme4 {sorted(theirs)}"
        return
    for key, (Z, index) in ours.items():
        first_rows = np.unique(index, return_index=True)[1] + 1
        if not (_agree(Z, theirs[key]["Z"]) and _agree(first_rows[index], theirs[key]["partition"])):
            yield f"the values of the group term {key}"


def _labels(names):
    return [name.replace("(Intercept)", "Intercept") for name in names]


def _agree(X, fingerprints):
    return np.allclose(np.sin(np.arange(1, len(X) + 1)) @ X, fingerprints, rtol=1e-8, atol=1e-8)


def ask_r(tables, cases):
    with tempfile.TemporaryDirectory() as folder:
        question, reply = Path(folder, "cases.json"), Path(folder, "answers.json")
        question.write_text(json.dumps({"tables": tables, "cases": cases}))
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), question, reply], check=True)
        return json.loads(reply.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    tables = [random_table(rng) for _ in range(5)]
    cases = [random_case(rng, len(tables)) for _ in range(options.cases)]
    reply = ask_r(tables, cases)
    # A formula may cancel to no term at all, and then says nothing of coding.
    pairs = [(case, answer) for case, answer in zip(cases, reply["answers"], strict=True) if answer["labels"]]
    failures = 0
    for case, answer in pairs:
        if found := list(differences(tables[case["table"]], case, answer)):
            failures += 1
            print(f"{case['formula']}: {'; '.join(found)}")
    deficient = sum(not answer["full_rank"] for _, answer in pairs)
    print(f"{len(pairs) - failures} of {len(pairs)} agree with {reply['by']}; {deficient} lack full rank in R.")
    if options.keep:
        SAMPLE.write_text(json.dumps({"by": reply["by"], "tables": tables, "cases": pairs[: options.keep]}) + "\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
