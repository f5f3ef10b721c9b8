"""Every router, in the order of the API's reference."""

from stanchion.api import aliases, comparisons, datasets, draws, estimates, fits, intervals, jobs, plots, predictions
from stanchion.api.pages import assets, routes

ROUTERS = [
    datasets.router,
    fits.router,
    draws.router,
    estimates.router,
    predictions.router,
    intervals.router,
    comparisons.router,
    plots.router,
    aliases.router,
    jobs.router,
    routes.router,
    assets.router,
]
