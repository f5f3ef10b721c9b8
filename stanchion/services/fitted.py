"""Open a fit: its model, its rows and its draws."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sqlalchemy import select

from stanchion.arrays import Array, Indices
from stanchion.model.design import Design
from stanchion.model.draws import Draws
from stanchion.model.rows import make_design
from stanchion.model.spec import Model
from stanchion.model.submodel import Submodel
from stanchion.model.views import draws_of, find_response
from stanchion.posterior.summaries.convergence import Convergence
from stanchion.schemas.common import Notice
from stanchion.schemas.fits import FitRequest, FitResult, Observations
from stanchion.schemas.sampling import Diagnostics, Sampler
from stanchion.services.aliases import fit_job
from stanchion.services.cache import Cache
from stanchion.services.context import Context
from stanchion.services.datasets import load_table
from stanchion.services.jobs import require_success
from stanchion.services.records import missing
from stanchion.storage.draws import read_draws
from stanchion.storage.files import draws_key
from stanchion.storage.models import StoredModel
from stanchion.storage.records import FitRecord, JobRecord
from stanchion.tables.table import Table


@dataclass(frozen=True, eq=False)
class Accepted:
    """What a fit has from the moment that it is accepted. Its rows are read when first used."""

    _context: Context
    id: str
    dataset: str
    request: FitRequest
    model: Model
    observations: Observations
    _dropped: list[int]
    _notices: list[Notice]

    @classmethod
    def load(cls, context: Context, id: str) -> "Accepted":
        query = select(FitRecord.dataset_id, FitRecord.details, FitRecord.model, JobRecord.request)
        with context.read() as session:
            row = session.execute(query.join(JobRecord).where(FitRecord.id == id)).one_or_none()
        if row is None:
            raise missing("fit", id)
        dataset, details, model, sent = row
        stored = StoredModel.from_json(model)
        observations, notices = Observations(**details["observations"]), [Notice(**n) for n in details["notices"]]
        request = FitRequest.model_validate_json(sent)
        return Accepted(context, id, dataset, request, stored.model, observations, stored.dropped, notices)

    @property
    def name(self) -> str | None:
        return self.request.name

    @property
    def sampler(self) -> Sampler:
        return self.request.sampler

    @cached_property
    def table(self) -> Table:
        """The whole data set."""
        return load_table(self._context, self.dataset)

    @cached_property
    def rows(self) -> Indices:
        """The positions in the table of the rows that the model uses."""
        return np.delete(np.arange(self.observations.used + self.observations.dropped), self._dropped)

    @cached_property
    def used(self) -> Table:
        return self.table.take(self.rows) if self._dropped else self.table

    @cached_property
    def design(self) -> Design:
        return make_design(self.model, self.used)


@dataclass(frozen=True, eq=False)
class Fitted(Accepted):
    """A fit that has succeeded. It is shared between requests, so nothing in it may be changed."""

    draws: Draws
    convergence: Convergence  # of `model.parameter_names`
    effect_summaries: Array | None  # the figures of the group effects, where they were stored
    diagnostics: Diagnostics
    notices: list[Notice]
    resp: str = ""  # set in the view of one response of several

    @classmethod
    def of(cls, context: Context, job: JobRecord, result: FitResult) -> Self:
        fit = Accepted.load(context, job.id)
        with context.files.reading(draws_key(job.id, job.attempt)) as path:
            draws, figures, effect_summaries = read_draws(path, fit.model)
        return cls(
            **vars(fit),
            draws=draws,
            convergence=Convergence(**figures),
            effect_summaries=effect_summaries,
            diagnostics=result.diagnostics,
            notices=all_notices(fit._notices, result),
        )

    def of_response(self, resp: str | None) -> "Fitted":
        """The fit as if this were its only response. Without a name, it must have only one."""
        response = self.model.response if resp is None else find_response(self.model, resp)
        return self.responses[self.model.responses.index(response)]

    @property
    def responses(self) -> list["Fitted"]:
        return [self] if len(self.model.responses) == 1 else self._views

    @cached_property
    def _views(self) -> list["Fitted"]:
        return [self._view(response) for response in self.model.responses]

    def _view(self, response: Submodel) -> "Fitted":
        draws = draws_of(self.draws, response)
        kept = [self.model.parameter_names.index(name) for name in draws.model.parameter_names]
        convergence = Convergence(**{name: figures[kept] for name, figures in vars(self.convergence).items()})
        return replace(
            self, model=draws.model, draws=draws, convergence=convergence, effect_summaries=None, resp=response.name
        )

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds once all of it has been read."""
        numbers = self.observations.used * (len(self.model.parameter_names) + 10)
        return 8 * numbers + sum(array.nbytes for array in (self.draws.population, *self.draws.effects.values()))


FITS = Cache[Fitted](count=32, size=2**30, size_of=lambda fitted: fitted.size)


def open_fit(context: Context, fit: str) -> Fitted:
    """The fit with this id or alias, which must have succeeded."""
    with context.read() as session:
        job = fit_job(session, fit)
    require_success(job)

    def load() -> Fitted:
        with context.read() as session:
            result = session.scalar(select(JobRecord.result).where(JobRecord.id == job.id))
        if result is None:
            raise missing("fit", fit)
        return Fitted.of(context, job, FitResult.model_validate_json(result))

    return FITS.get(job.id, load)


def open_accepted(context: Context, fit: str) -> Accepted:
    """The fit with this id or alias, in whatever state."""
    with context.read() as session:
        id = fit_job(session, fit).id
    return Accepted.load(context, id)


def all_notices(at_acceptance: list[Notice], result: FitResult | None) -> list[Notice]:
    """What is wrong with the draws comes first."""
    if result is None:
        return at_acceptance
    return list(dict.fromkeys([*result.diagnostics.problems, *at_acceptance, *result.notices]))
