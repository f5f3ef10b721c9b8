import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.errors import TooLarge
from stanchion.formula.parse import parse
from stanchion.formula.terms import expand


def labels(text):
    terms = expand(parse(text), ["p", "q"])
    return " ".join(["1"] * terms.intercept + [":".join(map(str, term)) for term in terms.terms])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a * b * c", "1 a b c a:b a:c b:c a:b:c"),
        ("(a + b + c)^2 - a:b", "1 a b c a:c b:c"),
        ("b:a + a + b", "1 a b b:a"),
        ("(a + b)/c", "1 a b a:b:c"),
        ("a + b %in% a", "1 a a:b"),
        ("a - 1", "a"),
        ("-1 + a + 1", "1 a"),
        ("0 + a - 0", "1 a"),
        ("a:a + a", "1 a"),
        (". - p + .^2", "1 q p p:q"),
    ],
)
def test_terms_expand_as_in_r(text, expected):
    assert labels(text) == expected


def test_group_terms_keep_their_kind_and_id():
    groups = expand(parse("(x |s| a/b) + (0 + x || c)")).groups
    found = [(":".join(map(str, g.factor)), g.effects.intercept, g.correlated, g.id) for g in groups]
    assert found == [("a", True, True, "s"), ("a:b", True, True, "s"), ("c", False, False, None)]


@pytest.mark.parametrize(
    "text", ["*".join(f"x{k}" for k in range(40)), f"({'+'.join(f'x{k}' for k in range(999))})^9"], ids=len
)
def test_an_explosion_of_terms_is_refused(text):
    with pytest.raises(TooLarge):
        expand(parse(text))


SIDES = st.recursive(
    st.sampled_from("abcde"),
    lambda inner: st.builds("({}{}{})".format, inner, st.sampled_from("+:*/"), inner),
    max_leaves=5,
)


@given(SIDES, SIDES, SIDES)
@settings(derandomize=True, deadline=None, database=None, max_examples=100)
def test_the_laws_of_the_algebra_hold(a, b, c):
    def terms(text):
        return {frozenset(term) for term in expand(parse(text)).terms}

    assert terms(f"{a} * {b}") == terms(f"{b} + {a} + {b}:{a}")
    assert terms(f"{a}:({b} + {c})") == terms(f"{a}:{b} + {a}:{c}")
    assert terms(f"({a} + f)^2") == terms(f"({a} + f) * ({a} + f)")
    assert terms(f"{a} + {b} - {b}") == terms(a) - terms(b)
