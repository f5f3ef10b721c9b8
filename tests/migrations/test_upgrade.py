from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from stanchion.errors import Conflict
from stanchion.migrations.upgrade import upgrade
from stanchion.storage.records import REVISION, Record
from tests.processes import Deployment


def test_the_migrations_give_the_declared_schema(backend):
    with backend.database.engine.connect() as connection:
        migrated = MigrationContext.configure(connection)
        assert (migrated.get_current_revision(), compare_metadata(migrated, Record.metadata)) == (REVISION, [])


def test_a_database_from_a_later_release_is_left_alone(backend):
    with backend.database.write(None) as session:
        session.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(Conflict, match="later release"):
        upgrade(backend.database)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_processes_may_migrate_at_once(request, tmp_path, database):
    url = request.getfixturevalue("postgres").new_database() if database == "postgres" else ""
    deployment = Deployment(tmp_path, database_url=url)
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(deployment.run, ["migrate"] * 3))
    assert [run.returncode for run in runs] == [0] * 3, [run.stderr for run in runs]
