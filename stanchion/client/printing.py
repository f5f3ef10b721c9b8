"""Results as text for a terminal."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stanchion.rounding import rounded
from stanchion.schemas.common import Notice
from stanchion.schemas.fits import Fit, ModelDescription, PriorRow

type Row = Mapping[str, Any]

_WIDTH = 100
_SECTIONS = {  # by the class of a prior, each with its place in the summary
    "sds": (0, "Smooth terms"),
    **dict.fromkeys(("b", "Intercept"), (1, "Population-level effects")),
    "simo": (2, "Shares of monotonic effects"),
    "rescor": (4, "Residual correlations"),
}
_IN_THE_UNITS_OF_A_ROW = {"mean", "sd", "estimate", "se", "lower", "upper"}


def summary_text(fit: Fit, model: ModelDescription, rows: Sequence[Row]) -> str:
    """What is wrong with the draws comes first, and the other notices last."""
    assert fit.diagnostics is not None
    run, request, problems = fit.diagnostics.attempts[-1], fit.request, fit.diagnostics.problems
    dropped = f" ({fit.observations.dropped:,} with gaps dropped)" if fit.observations.dropped else ""
    header = {
        "Family": model.family,
        "Links": "; ".join(f"{dpar} = {link}" for dpar, link in model.links.items()),
        "Formula": f"\n{'':9}".join([request.formula] if isinstance(request.formula, str) else request.formula),
        "Data": f"{fit.observations.used:,} observations{dropped}" + "; priors only" * request.prior_only,
        "Draws": f"{run.chains} chains of {run.draws:,}, seed {request.sampler.seed}",
    }
    parts = [_paragraph(f"Warning: {problem.message}") for problem in problems]
    parts.append("\n".join(f"{name:>7}: {text}" for name, text in header.items()))

    priors = {prior.parameter: prior for prior in model.priors}
    sections: dict[tuple[int, str], list[Row]] = {}
    for row in rows:
        sections.setdefault(_section(priors[row["parameter"]], model), []).append(row)
    share = f"{100 * rows[0]['prob']:g}% CI"
    columns = {"parameter": "", "mean": "Estimate", "sd": "Est.Error", "lower": f"l-{share}", "upper": f"u-{share}"}
    columns |= {"rhat": "Rhat", "ess_bulk": "Bulk_ESS", "ess_tail": "Tail_ESS"}
    for rank, title in sorted(sections, key=lambda section: section[0]):
        parts.append(f"{title}:\n{table_text(sections[rank, title], columns)}")
    return "\n\n".join(parts) + notices_text(notice for notice in fit.notices if notice not in problems)


def table_text(rows: Sequence[Row], columns: Mapping[str, str]) -> str:
    """`columns` has each field's heading. Text is set left, and numbers right."""
    cells = [list(columns.values()), *([_cell(row, name) for name in columns] for row in rows)]
    pads = [str.ljust if rows and isinstance(rows[0][name], str) else str.rjust for name in columns]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(pad(cell, width) for cell, pad, width in zip(line, pads, widths, strict=True)) for line in cells)
    return "\n".join(line.rstrip() for line in lines)


def notices_text(notices: Iterable[Notice]) -> str:
    text = "\n".join(_paragraph(f"Note: {notice.message}") for notice in notices)
    return f"\n\n{text}" if text else ""


def _section(prior: PriorRow, model: ModelDescription) -> tuple[int, str]:
    if prior.group is not None:
        return 0, f"Group-level effects of {prior.group} ({len(model.levels[prior.group]):,} levels)"
    return _SECTIONS.get(prior.class_, (3, "Family parameters"))


def _cell(row: Row, name: str) -> str:
    value = row[name]
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if name.startswith("ess_"):
        return f"{value:.0f}"
    return rounded(value, row.get("sd") or row.get("se")) if name in _IN_THE_UNITS_OF_A_ROW else rounded(value)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ")
