"""An alias is held back by what the stored data sets of its two fits hold."""

import pytest

from stanchion.errors import Conflict
from stanchion.schemas.aliases import AliasRequest
from stanchion.services.aliases import get_alias, put_alias
from stanchion.services.fits import get_fit
from stanchion.storage.files import dataset_key

SOUND = [{"arm": "ab"[n % 2], "x": 30 + n % 41, "y": n % 7 if n < 399 else None} for n in range(400)]
BROKEN = {
    "`arm` is `b` in 10 of 399 rows, and was in 199 of 399.": [
        {**row, "arm": "B"} if n > 20 and n % 2 else row for n, row in enumerate(SOUND)
    ],
    "`arm` is `b` in 2 of 399 rows": [{**row, "arm": "b" if n < 2 else "a"} for n, row in enumerate(SOUND)],
    "`x` is `0` in 387 of 399 rows": [{**row, "x": row["x"] * (n < 12)} for n, row in enumerate(SOUND)],
}


@pytest.fixture
def nightly(context, queue, finish):
    def nightly(data, **more):
        queue(data=data, formula="y ~ arm + x", alias="nightly", **more)
        return get_fit(context, finish())

    return nightly


@pytest.mark.parametrize("said", BROKEN)
def test_an_alias_stays_when_rows_shift_between_values(context, nightly, said):
    first, broken = nightly(SOUND), nightly(BROKEN[said])
    assert not broken.alias.moved and said in broken.alias.reason
    with pytest.raises(Conflict, match=said):
        put_alias(context, "nightly", AliasRequest(fit=broken.id))
    assert get_alias(context, "nightly").fit == first.id
    assert nightly(SOUND[20:]).alias.moved
    assert nightly(BROKEN[said], force=True).alias.moved


def test_a_fit_succeeds_and_its_alias_stays_when_the_earlier_data_cannot_be_read(context, nightly):
    context.files.remove(dataset_key(nightly(SOUND).dataset))
    later = nightly(SOUND)
    assert (later.status, later.alias.moved) == ("succeeded", False)
    assert "could not be held against" in later.alias.reason
    assert put_alias(context, "nightly", AliasRequest(fit=later.id, force=True)).fit == later.id
