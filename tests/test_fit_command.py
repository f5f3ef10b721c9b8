import json
import os
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner

from stanchion.cli import main
from tests.classical.simulated import grouped


@pytest.fixture
def file(tmp_path):
    pl.DataFrame(grouped(1)).write_csv(tmp_path / "data.csv")
    return str(tmp_path / "data.csv")


@pytest.fixture
def run(service, file):
    return lambda *arguments: CliRunner().invoke(main, ["fit", file, *arguments, "--url", service.url])


def test_without_a_server_it_gives_the_server_s_numbers_and_leaves_nothing(run, file, tmp_path):
    arguments = ["y ~ x + (1 | g)", "--seed", "3", "--json"]
    (scratch := tmp_path / "scratch").mkdir()
    settings = {"STANCHION_HOME": str(scratch / "home"), "STANCHION_DATABASE_URL": f"sqlite:///{scratch}/team.db"}
    command = [sys.executable, "-c", "from stanchion.cli import main; main()", "fit", file, *arguments]
    alone = subprocess.run(
        command, env={**os.environ, **settings, "TMPDIR": str(scratch)}, capture_output=True, timeout=300
    )
    assert (alone.returncode, alone.stderr) == (0, b"")
    assert json.loads(alone.stdout)["summary"] == json.loads(run(*arguments).stdout)["summary"]
    assert not list(scratch.iterdir())


def test_it_prints_a_summary_and_writes_a_report(run, tmp_path):
    result = run("y ~ x", "sigma ~ x", "--prob", "0.8", "--report", str(tmp_path / "report.html"))
    assert result.exit_code == 0
    assert "l-80% CI" in result.stdout
    assert "b_sigma_x" in result.stdout
    assert "b_sigma_x" in (tmp_path / "report.html").read_text()


def test_priors_and_other_fields_reach_the_request(run, tmp_path):
    (tmp_path / "more.json").write_text('{"sampler": {"chains": 2, "seed": 1}, "factors": {"h": {"contrasts": "sum"}}}')
    more = ["--request", f"@{tmp_path / 'more.json'}", "--seed", "2"]
    request = json.loads(run("y ~ h", "--prior", "normal(0, 1); class=sigma; ub=9", *more, "--json").stdout)["request"]
    assert (request["sampler"]["chains"], request["sampler"]["seed"]) == (2, 2)
    assert request["factors"]["h"]["contrasts"] == "sum"
    assert [(prior["class"], prior["ub"]) for prior in request["priors"]] == [("sigma", 9)]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["y ~ z"], 2, "no column `z`"),
        (["y ~ x", "--prior", "normal(0, 1); sd"], 2, "class=sd"),
        (["y ~ x", "--request", "[1]"], 2, "JSON object"),
        (["y ~ x", "--request", '{"formula": "y ~ 1"}'], 2, "formula"),
        (["y ~ x", "--report", "no/such/folder.html"], 2, "no folder"),
        (["y ~ x", "--draws", "20", "--request", '{"sampler": {"thin": 1}}'], 3, "Warning:"),
    ],
)
def test_the_exit_code_says_what_went_wrong(run, arguments, code, words):
    result = run(*arguments)
    assert result.exit_code == code
    assert words in result.output


def test_a_service_that_cannot_be_used_has_its_own_code(file):
    result = CliRunner().invoke(main, ["fit", file, "y ~ x", "--url", "no-scheme", "--json"])
    assert result.exit_code == 4
    assert json.loads(result.stdout)["error"]["code"] == "unreachable"
