import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanchion.errors import FormulaError, StanchionError, TooLarge
from stanchion.formula.arithmetic import constant
from stanchion.formula.formulas import read_formulas
from stanchion.formula.parse import MAX_LENGTH, parse, parse_expression
from stanchion.formula.syntax import Name, backticked
from stanchion.formula.terms import expand
from stanchion.model.building.given_priors import parse_prior

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=300)
WORDS = ["y", "x", "b_a", "r_g[1,x]", "`a b`", "0", "1", "2.5", "1e999", "'t'", ".", "log", "normal", "offset", "I"]
TOKENS = st.sampled_from([*WORDS, *"()(),~|+-*/:^=<!& ", "||", "%in%", "==", "`", "\\", "é"])


@pytest.mark.parametrize("name", ["Reaction Time", ".y", "ö", "total.fruits", "a`b", "a\\", "2nd", ".", "年齢", "उम्र"])
def test_any_name_can_be_written(name):
    assert parse(backticked(name)) == Name(name)


@given(st.text(min_size=1))
@SEEDED
def test_backticks_quote_any_text(name):
    assert parse(backticked(name)) == Name(name)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("I( x ** 2+1 )", "I(x^2 + 1)"),
        ("poly(x,degree=2L)", "poly(x, degree = 2)"),
        ("y|trials(n)~a*b+(1|g/h)", "y | trials(n) ~ a * b + (1 | g/h)"),
        ("I(`a b`=='c')", 'I(`a b` == "c")'),
    ],
)
def test_nodes_are_written_as_r_writes_them(text, written):
    assert str(parse(text)) == written


@pytest.mark.parametrize("name", ["b_a:b", "r_id[3,Time]", "b_Intercept[1]", "b_I(x^2):z", "r_a:b[x y,poly(x, 2)1]"])
def test_a_parameter_is_one_name_in_an_expression(name):
    tree = parse_expression(f"exp(-{name}^2) > 2*{name}")
    assert [node.name for node in tree.walk() if isinstance(node, Name)] == [name, name]


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("y ~ (x", 6, "not closed"),
        ("y ~ x)", 5, "closes nothing"),
        ("y ~ x +", 7, "ends"),
        ("y ~ x + * z", 8, "term is missing"),
        ("Reaction Time ~ x", 9, "backticks"),
        ("y ~ d$x", 5, "column alone"),
        ("y ~ `x", 4, "never closed"),
        ("y ~ x \u2013 1", 6, "U+2013"),
        ("y ~ I(1 < x < 2)", 12, "chained"),
    ],
)
def test_an_error_names_its_place(text, position, words):
    with pytest.raises(FormulaError) as caught:
        parse(text)
    assert caught.value.fields["position"] == position
    assert words in caught.value.detail


@pytest.mark.parametrize(
    "text", ["(" * 5000 + "x" + ")" * 5000, "-" * 5000 + "x", "x" + ":x" * 500, "x" * (MAX_LENGTH + 1)], ids=len
)
def test_length_and_nesting_are_limited(text):
    with pytest.raises(TooLarge):
        parse(text)


def test_a_long_sum_is_not_nesting():
    assert len(expand(parse(" + ".join(f"x{k}" for k in range(3000)))).terms) == 3000


@given(st.text(max_size=40) | st.lists(TOKENS, max_size=12).map("".join))
@settings(SEEDED, max_examples=1000)
def test_any_text_gives_a_result_or_a_typed_error(text):
    for read in (
        lambda: constant(parse_expression(text)),
        lambda: expand(parse(text)),
        lambda: read_formulas([f"y ~ {text}", text], ["trials"], str.islower),
        lambda: parse_prior(text),
        lambda: parse_prior(f"normal({text})"),
    ):
        try:
            assert read() is not None
        except StanchionError as error:
            assert error.detail


EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "`a b`", "2", "1e-7", "0.5", "1e20", "'it\\'s'", "."]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "/", ":", "^", "|", "&", "%%", "%in%"]), inner).map("".join),
        st.builds("({}>={})".format, st.builds("({})".format, inner), st.builds("({})".format, inner)),
        st.builds("(-{})".format, inner),
        st.builds("f({},k={})".format, inner, inner),
    ),
    max_leaves=8,
)


@given(EXPRESSIONS)
@SEEDED
def test_written_text_parses_to_the_same_tree(text):
    assert parse(str(parse(text))) == parse(text)
