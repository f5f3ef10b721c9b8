"""Hold the data of one stored fit against those of another."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from stanchion.errors import Unavailable
from stanchion.schemas.fits import Observations
from stanchion.services.changes import Version, breaks
from stanchion.services.tallies import tally
from stanchion.storage.files import Files, dataset_key
from stanchion.storage.models import StoredModel
from stanchion.storage.records import FitRecord
from stanchion.storage.tables import read_stored_table


class DataCheck:
    """It reads both data sets and remembers its answers, so ask before a transaction what will be asked within it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._answers: dict[tuple[str, str], str | None] = {}

    def objection(self, session: Session, earlier: str, later: str) -> str | None:
        """Why an alias should not move from the earlier fit to the later one, if it should not."""
        if (earlier, later) not in self._answers:
            self._answers[earlier, later] = self._compare(session, earlier, later)
        return self._answers[earlier, later]

    def _compare(self, session: Session, earlier: str, later: str) -> str | None:
        query = select(FitRecord.model, FitRecord.details, FitRecord.dataset_id)
        records = [session.execute(query.where(FitRecord.id == id)).one_or_none() for id in (earlier, later)]
        try:
            versions = [self._version(record[0], record[1]["observations"], record[2]) for record in records if record]
        except Unavailable as error:
            return f"The data could not be held against those of the alias's fit, {earlier}. {error.detail}"
        # Outside a transaction, either fit may just have been deleted.
        if len(versions) < 2 or not (found := breaks(*versions)):
            return None
        return " ".join([f"The data differ too much from those of the alias's fit, {earlier}.", *found])

    def _version(self, model: str, observations: dict[str, int], dataset: str) -> Version:
        stored = StoredModel.from_json(model)
        with self._files.reading(dataset_key(dataset)) as path:
            table = read_stored_table(path)
        rows = np.delete(np.arange(table.rows), stored.dropped)
        return Version(stored.model, Observations(**observations), tally(stored.model, table, rows))
