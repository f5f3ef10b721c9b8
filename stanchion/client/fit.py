"""A fit on the service, and everything that can be asked of it."""

import html
import tempfile
import warnings
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

from stanchion.client import options
from stanchion.client.connection import Connection, Json, parse
from stanchion.client.frames import Data, Frame, Library, to_frame
from stanchion.client.printing import summary_text
from stanchion.client.results import Intervals, Plot
from stanchion.client.uploads import dataset_id
from stanchion.errors import Conflict, NotFound
from stanchion.schemas import fits
from stanchion.schemas.comparisons import Loo
from stanchion.schemas.datasets import Dataset
from stanchion.schemas.intervals import IntervalMethod
from stanchion.schemas.jobs import Status
from stanchion.schemas.plots import PlotKind


class StanchionWarning(UserWarning):
    """A notice that came with a fit or a table."""


class Fit:
    """Methods that give a table return a frame, and warn of each of its notices once."""

    def __init__(self, connection: Connection, job: Json, library: Library, *, owns_data: bool = False) -> None:
        self.info = parse(fits.Fit, job)
        self.id, self.library = self.info.id, library
        self._owns_data, self._warned = owns_data, set[str]()
        self._connection, self._path = connection, f"/v1/fits/{self.id}"

    def __repr__(self) -> str:
        if self.info.status != Status.SUCCEEDED:
            return f"<Fit {self.id}: {self.info.status}>"
        return self.text()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def text(self, prob: float = 0.95) -> str:
        """The summary as brms lays it out."""
        request = self.info.request.model_dump(mode="json", exclude_none=True)
        model = parse(fits.ModelDescription, self._connection.post("/v1/models", request))
        return summary_text(self.info, model, self._connection.get(f"{self._path}/summary", prob=prob)["rows"])

    @property
    def healthy(self) -> bool:
        return self.info.diagnostics is not None and self.info.diagnostics.healthy

    def wait(self) -> Self:
        """Until it has succeeded; otherwise its error is raised. What is wrong with the draws is warned of."""
        job = self._connection.wait(self.info.model_dump(mode="json"), self._path)
        self.info = parse(fits.Fit, job)
        self._warn(job["diagnostics"]["problems"])
        return self

    def cancel(self) -> None:
        self._connection.post(f"{self._path}/cancel", {})
        self.info = parse(fits.Fit, self._connection.get(self._path))

    def delete(self) -> None:
        """With the upload that was made for it, unless another fit has come to use that."""
        self._connection.send("DELETE", self._path)
        if self._owns_data:
            with suppress(Conflict, NotFound):
                self._connection.send("DELETE", f"/v1/datasets/{self.info.dataset}")

    def refit(
        self, data: Data | Dataset, *, read: options.Reading | None = None, **naming: Unpack[options.Naming]
    ) -> "Fit":
        """The same request on new data. A file is read with the first one's options, but for those in `read`."""
        with dataset_id(self._connection, data, {"like": self.info.dataset, **(read or {})}) as dataset:
            job = self._connection.post(f"{self._path}/refit", {"dataset": dataset, **naming})
        with self._connection.cancelling(job["id"]):
            return Fit(self._connection, job, self.library, owns_data=not isinstance(data, Dataset)).wait()

    def summary(self, **interval: Unpack[options.Interval]) -> Frame:
        return self._read("summary", interval)

    def ranef(self, **effects: Unpack[options.Effects]) -> Frame:
        return self._read("ranef", effects)

    def coef(self, **effects: Unpack[options.Effects]) -> Frame:
        """Each group's effects plus the population's."""
        return self._read("coef", effects)

    def draws(self, *parameters: str) -> Frame:
        reply = self._connection.send("GET", f"{self._path}/draws", {"parameter": parameters, "format": "parquet"})
        return to_frame(reply.content, self.library)

    def priors(self) -> Frame:
        return self._read("priors", {})

    def stan(self) -> fits.StanProgram:
        return parse(fits.StanProgram, self._connection.get(f"{self._path}/stan"))

    def r2(self, **interval: Unpack[options.Interval]) -> Frame:
        return self._read("r2", interval)

    def icc(self, **interval: Unpack[options.Interval]) -> Frame:
        return self._read("icc", interval)

    def sensitivity(self) -> Frame:
        return self._read("sensitivity", {})

    def predict(self, data: Data | Dataset | None = None, **predicting: Unpack[options.Predicting]) -> Frame:
        """For new rows, or the fitted ones."""
        if data is None:
            return self._ask("predictions", predicting)
        with dataset_id(self._connection, data, keep=False) as dataset:
            return self._ask("predictions", {"dataset": dataset, **predicting})

    def hypotheses(self, *expressions: str, **testing: Unpack[options.Testing]) -> Frame:
        return self._ask("hypotheses", {"expressions": expressions, **testing})

    def marginal_means(self, by: options.Names = (), **averaging: Unpack[options.Averaging]) -> Frame:
        return self._ask("marginal-means", {"by": by, **averaging})

    def checks(self, *statistics: str, **checking: Unpack[options.Checking]) -> Frame:
        return self._ask("checks", {"statistics": statistics or None, **checking})

    def overlap(self, by: str, **overlapping: Unpack[options.Overlapping]) -> Frame:
        return self._ask("overlap", {"by": by, **overlapping})

    def intervals(self, *methods: IntervalMethod, **estimating: Unpack[options.Estimating]) -> Intervals:
        """By `ml`, `bootstrap`, `bayes` or `no_pooling`; by default the first and the third."""
        request: Json = {"methods": methods, **estimating} if methods else {**estimating}
        return Intervals(self._connection.run(f"{self._path}/intervals", request), self.library)

    def loo(self, *, pointwise: bool = False, **scoring: Unpack[options.Scoring]) -> Loo:
        return parse(Loo, self._connection.worked_out(f"{self._path}/loo", {"pointwise": pointwise, **scoring}).json())

    def plot(self, kind: PlotKind = "intervals", /, **plotting: Unpack[options.Plotting]) -> Plot:
        at = plotting.get("at", {}).items()
        pairs = [
            f"{column}={v}" for column, values in at for v in (values if isinstance(values, list | tuple) else [values])
        ]
        return Plot(self._connection, f"{self._path}/plots/{kind}", {**plotting, "at": pairs})

    def report(self, path: str | PathLike[str]) -> Path:
        """Save the report, one HTML file that needs nothing else."""
        Path(path).write_bytes(self._connection.worked_out(f"{self._path}/report", {}).content)
        return Path(path)

    def to_arviz(self) -> Any:
        """The draws as the xarray DataTree that ArviZ works on. Needs `arviz` and `h5netcdf`."""
        import xarray  # slow to import, and few calls need it

        with tempfile.TemporaryDirectory() as directory:
            file = Path(directory, "draws.nc")
            file.write_bytes(self._connection.send("GET", f"{self._path}/draws", {"format": "netcdf"}).content)
            return xarray.load_datatree(file, engine="h5netcdf")

    def _read(self, route: str, query: Mapping[str, object]) -> Frame:
        return self._table(self._connection.get(f"{self._path}/{route}", **query))

    def _ask(self, route: str, body: Mapping[str, object]) -> Frame:
        return self._table(self._connection.run(f"{self._path}/{route}", body))

    def _warn(self, notices: list[Json]) -> None:
        for message in (notice["message"] for notice in notices):
            if message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, StanchionWarning, skip_file_prefixes=(str(Path(__file__).parent),))

    def _table(self, reply: Json) -> Frame:
        self._warn(reply.get("notices", []))
        return to_frame(reply["rows"], self.library)
