import pytest

from stanchion.schemas.fits import FitRequest, FitResult
from stanchion.schemas.sampling import Diagnostics
from stanchion.services import lifecycle
from stanchion.services.context import Context
from stanchion.services.fits import create_fit
from stanchion.storage.files import draws_key
from tests.requests import SMALL


@pytest.fixture
def context(backend):
    return Context(backend, "ours")


@pytest.fixture
def queue(context):
    """queue(**fields) -> the id of a new fit, which no worker will take."""
    return lambda **fields: create_fit(context, FitRequest.model_validate({**SMALL, **fields})).id


@pytest.fixture
def finish(backend):
    """finish(claim) ends an attempt as a worker does, with a file in the place of its draws."""
    unknown = {"max_rhat": None, "min_ess_bulk": None, "min_ess_tail": None}
    diagnostics = Diagnostics(healthy=True, problems=[], divergences=0, attempts=[], **unknown)

    def finish(claim=None):
        claim = claim or lifecycle.claim(backend, long=False)
        with backend.files.writing(draws_key(claim.job_id, claim.attempt)) as path:
            path.write_bytes(b"draws")
        lifecycle.succeed(backend, claim, FitResult(diagnostics=diagnostics, notices=[], timing={}).model_dump_json())
        lifecycle.discard_files(backend, claim)
        return claim.job_id

    return finish
