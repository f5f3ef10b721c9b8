"""A project's session cannot reach another's rows, however the query is written."""

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import aliased

from stanchion.storage.records import DatasetRecord, Owned, Record


def test_every_table_of_users_work_belongs_to_a_project():
    shared = {mapper.local_table.name for mapper in Record.registry.mappers if not issubclass(mapper.class_, Owned)}
    assert shared == {"installation", "keys"}


def test_a_session_is_confined_to_its_project(backend):
    for project in ("a", "b"):
        with backend.database.write(project) as session:
            session.add(DatasetRecord(id=project, project="a", rows=1, columns=[], inline=False))
    for own, other in ("ab", "ba"):
        with backend.database.write(own) as session:
            assert session.get(DatasetRecord, other) is None
            assert session.scalars(select(aliased(DatasetRecord).id)).all() == [own]
            assert session.scalar(select(func.count()).select_from(DatasetRecord)) == 1
            assert session.scalar(select(select(func.count(DatasetRecord.id)).scalar_subquery())) == 1
            assert session.execute(update(DatasetRecord).values(rows=2)).rowcount == 1
            assert session.execute(delete(DatasetRecord).where(DatasetRecord.id == other)).rowcount == 0
