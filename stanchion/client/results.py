"""Results that are more than one table."""

from collections.abc import Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from stanchion.client.connection import Connection, Json, parse
from stanchion.client.frames import Library, to_frame
from stanchion.client.printing import notices_text, table_text
from stanchion.errors import InvalidInput
from stanchion.schemas.common import Notice
from stanchion.schemas.comparisons import Verdict

_HEADINGS = {name: name for name in ("name", "elpd", "se", "elpd_diff", "se_diff", "p_loo", "looic")} | {
    "log_marginal_likelihood": "log_ml",
    "log_bayes_factor": "log_bf",
    "log_bayes_factor_mcse": "mcse",
    "log_bayes_factor_narrower": "priors_halved",
    "log_bayes_factor_wider": "priors_doubled",
    "weight": "weight",
    "reliable": "reliable",
}


class Plot:
    """Drawn by the service when it is first shown or saved."""

    def __init__(self, connection: Connection, path: str, options: Mapping[str, object]) -> None:
        self._name = path.rpartition("/")[2]
        self._fetch = cache(lambda format: connection.worked_out(path, {**options, "format": format}))

    def __repr__(self) -> str:
        return f"<Plot {self._name}: show it in a notebook, or call save()>"

    def _repr_svg_(self) -> str:
        return self.svg()

    def svg(self) -> str:
        return self._fetch("svg").text

    def png(self) -> bytes:
        return self._fetch("png").content

    def vega_lite(self) -> dict[str, Any]:
        spec: dict[str, Any] = self._fetch("json").json()
        return spec

    def save(self, path: str | PathLike[str]) -> Path:
        """As .svg, .png or .json."""
        path = Path(path)
        if path.suffix.lower() not in (".svg", ".png", ".json"):
            raise InvalidInput(f"A plot is saved as .svg, .png or .json, and `{path.name}` is none of these.")
        path.write_bytes(self._fetch(path.suffix.lower()[1:]).content)
        return path


class Intervals:
    """`parameters` and `coefficients` (each group's) are the two parts of the service's rows."""

    def __init__(self, job: Json, library: Library) -> None:
        of_groups = ("group", "level", "term", "dpar")
        self._rows = [
            {name: value for name, value in row.items() if name not in of_groups}
            for row in job["rows"]
            if row["group"] is None
        ]
        self.parameters = to_frame(self._rows, library)
        self.coefficients = to_frame([row for row in job["rows"] if row["group"] is not None], library)
        self.draws = to_frame(job["draws"], library)
        self.profiles = to_frame(job["profiles"], library)
        self.log_likelihood: float | None = job["log_likelihood"]
        self.notices = [parse(Notice, notice) for notice in job["notices"]]

    def __repr__(self) -> str:
        order = list(dict.fromkeys(row["parameter"] for row in self._rows))
        rows = sorted(self._rows, key=lambda row: order.index(row["parameter"]))
        columns = ("parameter", "method", "estimate", "se", "prob", "lower", "upper")
        return table_text(rows, {name: name for name in columns}) + notices_text(self.notices)


class Comparison:
    def __init__(self, job: Json, plot: Plot, library: Library) -> None:
        used = [name for name in job["rows"][0] if any(row[name] is not None for row in job["rows"])]
        self._rows = [{name: row[name] for name in used} for row in job["rows"]]
        self._plot = plot
        self.id: str = job["id"]
        self.table = to_frame(self._rows, library)
        self.verdict = parse(Verdict, job["verdict"])
        self.notices = [parse(Notice, notice) for notice in job["notices"]]

    def __repr__(self) -> str:
        table = table_text(self._rows, {name: text for name, text in _HEADINGS.items() if name in self._rows[0]})
        return f"{table}\n\n{self.verdict.message}{notices_text(self.notices)}"

    def plot(self) -> Plot:
        return self._plot
