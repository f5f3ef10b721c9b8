"""The entry to the service: uploads, fits and comparisons."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, Unpack
from urllib.parse import quote

import httpx

from stanchion.client import options
from stanchion.client.connection import Connection, Json, parse
from stanchion.client.fit import Fit
from stanchion.client.frames import Data, Library, library_of
from stanchion.client.results import Comparison, Plot
from stanchion.client.uploads import dataset_id, upload
from stanchion.schemas import fits
from stanchion.schemas.aliases import Alias
from stanchion.schemas.datasets import Dataset
from stanchion.schemas.sampling import Sampler


def prior(distribution: str, class_: str = "b", **narrowing: str | float) -> dict[str, Any]:
    """One entry of `priors`, narrowed by any of `coef`, `group`, `dpar`, `lb` and `ub`."""
    return {"prior": distribution, "class": class_, **narrowing}


class Client:
    """`url` and `key` default to STANCHION_URL and STANCHION_API_KEY.

    Tables come back in the library that `frames` names; by default pandas for a fit to a pandas frame, else Polars.
    `progress` shows a bar while a job runs; by default in a terminal or a notebook.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        frames: Library | None = None,
        progress: bool | None = None,
        retries: int = 5,
        timeout: float = 600,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        key = key or os.environ.get("STANCHION_API_KEY")
        http = httpx.Client(
            base_url=url or os.environ.get("STANCHION_URL") or "http://127.0.0.1:8000",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=10),
            transport=transport,
        )
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._connection = Connection(http, retries, watched if progress is None else progress)
        self._frames = frames

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def upload(self, data: Data, **reading: Unpack[options.Reading]) -> Dataset:
        """Store a file or a frame once, for several fits."""
        return upload(self._connection, data, reading)

    def describe(
        self, formula: options.Names, data: Data | Dataset, **model: Unpack[options.Modelling]
    ) -> fits.ModelDescription:
        """The parameters, priors and levels that a fit would have. Nothing is fitted."""
        with dataset_id(self._connection, data, model.pop("read", None), keep=False) as dataset:
            request = {"formula": formula, "dataset": dataset, **model}
            return parse(fits.ModelDescription, self._connection.post("/v1/models", request))

    def fit(self, formula: options.Names, data: Data | Dataset, **fitting: Unpack[options.Fitting]) -> Fit:
        """Fit a model and wait for it. An interrupt cancels the fit."""
        fit = self.submit(formula, data, **fitting)
        with self._connection.cancelling(fit.id):
            return fit.wait()

    def submit(self, formula: options.Names, data: Data | Dataset, **fitting: Unpack[options.Fitting]) -> Fit:
        """Queue a fit and return at once."""
        reading = fitting.pop("read", None)
        request: Json = {name: value for name, value in fitting.items() if name not in Sampler.model_fields}
        request["sampler"] = {name: value for name, value in fitting.items() if name in Sampler.model_fields}
        with dataset_id(self._connection, data, reading) as dataset:
            job = self._connection.post("/v1/fits", {"formula": formula, "dataset": dataset, **request})
        return Fit(self._connection, job, self._frames or library_of(data), owns_data=not isinstance(data, Dataset))

    def get(self, fit: str) -> Fit:
        """The fit with this id or alias."""
        return Fit(self._connection, self._connection.get(f"/v1/fits/{quote(fit, safe='')}"), self._frames or "polars")

    def fits(self) -> Iterator[Fit]:
        """Every fit, newest first."""
        cursor = None
        while True:
            page = self._connection.get("/v1/fits", cursor=cursor)
            yield from (Fit(self._connection, job, self._frames or "polars") for job in page["rows"])
            if (cursor := page["next"]) is None:
                return

    def alias(self, name: str, fit: Fit | str, *, force: bool = False) -> Alias:
        """Make a name stand for a fit, which must be healthy unless forced."""
        body: Mapping[str, Any] = {"fit": fit if isinstance(fit, str) else fit.id, "force": force}
        return parse(Alias, self._connection.send("PUT", f"/v1/aliases/{quote(name, safe='')}", json=body).json())

    def compare(self, fits: Sequence[Fit | str], **comparing: Unpack[options.Comparing]) -> Comparison:
        ids = [fit if isinstance(fit, str) else fit.id for fit in fits]
        library = next((fit.library for fit in fits if isinstance(fit, Fit)), self._frames or "polars")
        job = self._connection.run("/v1/comparisons", {"fits": ids, **comparing})
        plot = Plot(self._connection, f"/v1/fits/{quote(ids[0], safe='')}/plots/loo", {"against": ids[1:], **comparing})
        return Comparison(job, plot, library)
