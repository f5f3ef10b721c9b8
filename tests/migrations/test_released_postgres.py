"""The released homes are of SQLite. Their rows, put in Postgres under the schema of their day, must migrate too."""

import json
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, select

from stanchion import migrations
from stanchion.settings import Settings
from stanchion.storage.database import Database
from tests.migrations.test_released import RELEASED, assert_holds, unpack


def copy_rows(source, target):
    config = Config(attributes={"connection": target})
    config.set_main_option("script_location", str(Path(migrations.__file__).parent))
    command.upgrade(config, source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
    (old := MetaData()).reflect(source)
    (new := MetaData()).reflect(target)
    for table in new.sorted_tables:
        target.execute(table.delete())
        for row in source.execute(select(old.tables[table.name])).mappings():
            target.execute(table.insert().values({name: cell for name, cell in row.items() if cell is not None}))


@pytest.mark.parametrize("name", sorted(archive.stem for archive in RELEASED.glob("*.zip")))
def test_a_released_database_migrates_on_postgres(name, start, postgres, tmp_path):
    answers, url = unpack(name, tmp_path / "home"), postgres.new_database()
    old, new = (Database(Settings(home=tmp_path / "home", database_url=own)).engine for own in (None, url))
    with old.connect() as source, new.begin() as target:
        copy_rows(source, target)
    old.dispose()
    new.dispose()

    _, api = start(database_url=url)
    for question in (question for question in answers if question.endswith("/summary") or question.count("/") < 4):
        path, _, body = question.partition(" ")
        reply = api.post(path, json=json.loads(body)) if body else api.get(path)
        assert_holds(reply.json(), answers[question], question)
    datasets = api.get("/v1/datasets").json()["rows"]
    assert {json.dumps(dataset["skipped"]) for dataset in datasets} == {"[]"}
    again = api.post("/v1/datasets", params={"like": datasets[0]["id"], "missing": "1"}, content=b"y\n1\n2\n")
    assert api.get(again.headers["Location"]).json()["read_options"]["missing"] == ["1"]
