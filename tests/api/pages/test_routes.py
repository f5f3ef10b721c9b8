import pytest

from stanchion.api.pages.forms import ModelForm

HOSTILE = "<img src=x>"


@pytest.fixture(scope="module")
def dataset(upload):
    return upload("\n".join([f"y,{HOSTILE}", *(f"{n % 7},{n % 3}" for n in range(30))]).encode())


def test_users_text_stays_text(api, fit, dataset):
    found = fit({"dataset": dataset, "formula": f"y ~ `{HOSTILE}`", "name": HOSTILE})
    replies = [api.get(path) for path in ("/", f"/datasets/{dataset}?like={found['id']}", f"/fits/{found['id']}")]
    replies.append(
        api.post(f"/datasets/{dataset}", data={"formula": f"y ~ </textarea>{HOSTILE}", "name": f'">{HOSTILE}'})
    )
    replies.append(api.get(f"/fits/{HOSTILE}"))
    for reply in replies:
        assert "&lt;img src=x&gt;" in reply.text
        assert HOSTILE not in reply.text


@pytest.mark.parametrize(("more", "words"), [("{", "not valid JSON"), ("[]", "one JSON object"), ('{"lnk": 1}', "lnk")])
def test_a_mistake_in_the_further_settings_keeps_the_form(api, dataset, more, words):
    reply = api.post(f"/datasets/{dataset}", data={"formula": "y ~ 1", "more": more})
    assert words in reply.text
    assert ">y ~ 1</textarea>" in reply.text


def test_a_data_set_shows_how_it_was_read(api):
    file = f"{HOSTILE}\ng,y\na,10\nb,20\nTotal,30\n"
    page = api.get(f"/datasets/{api.post('/v1/datasets?missing=-99', content=file).json()['id']}").text
    for words in ("missing <code>-99</code>", "Sums up other rows</th><td>5<", "Total, 30", "&lt;img src=x&gt;"):
        assert words in page


def test_comparing_nothing_says_what_to_do(api):
    assert "Tick from 2" in api.post("/comparisons", data={"criterion": "loo"}).text


def test_a_missing_fit_is_a_page(api):
    reply = api.get("/fits/nothing")
    assert (reply.status_code, reply.headers["content-type"]) == (404, "text/html; charset=utf-8")


def test_a_formula_may_run_over_several_lines():
    form = ModelForm(formula="y ~ x +\r\n  (1 | g)\r\n\r\nsigma ~ x", more='{"priors": [{"prior": "normal(0, 1)"}]}')
    request = form.request("1")
    assert request.formula == ["y ~ x + (1 | g)", "sigma ~ x"]
    assert ModelForm.of(request).request("1") == request
