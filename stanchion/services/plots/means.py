"""Plots of marginal means and of their contrasts."""

from stanchion.plots.densities import ridges
from stanchion.plots.figure import Figure
from stanchion.plots.forests import forest, forests
from stanchion.services.plots.grids import given_values, grid_means, predictors
from stanchion.services.plots.parameters import PROBS
from stanchion.services.plots.scales import ResponseScale
from stanchion.services.plots.subject import Subject

MOST_RIDGES = 21


def means(subject: Subject) -> Figure:
    return _compared(subject, None)


def contrasts(subject: Subject) -> Figure:
    return _compared(subject, subject.query.contrast)


def _compared(subject: Subject, contrast: str | None) -> Figure:
    scale, known = ResponseScale(subject, subject.query.dpar), predictors(subject)
    by = subject.query.by or [source.name for source in sorted(known, key=lambda s: s.levels is None)[:1]]
    at = given_values(subject)
    rows = grid_means(subject, by, at, None, *PROBS, contrast=contrast)
    shape = "Marginal means" if contrast is None else "Differences between marginal means"
    title, zero = f"{shape}{' by ' * bool(by)}{', '.join(by)}", None if contrast is None else 0
    axis = scale.label if contrast is None else f"Difference in {scale.label}"
    note = f"Posterior means with {subject.interval_words(*PROBS)}."
    if "category" in rows:
        return subject.figure(forests(title, note, [forest(rows.with_columns(panel="category"), axis, zero=zero)]))
    if rows["label"].n_unique() > MOST_RIDGES:
        return subject.figure(forests(title, note, [forest(rows, axis, zero=zero)]))
    rows = grid_means(subject, by, at, 4000, *PROBS, contrast=contrast)
    return subject.figure(Figure(title, [ridges(rows, axis, zero=zero)], [note]))
