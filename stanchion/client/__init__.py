"""A client for the service.

>>> client = Client("http://127.0.0.1:8000")
>>> fit = client.fit("Reaction ~ Days + (Days | Subject)", "sleepstudy.csv")
>>> print(fit)
"""

from stanchion.client.client import Client, prior
from stanchion.client.fit import Fit, StanchionWarning
from stanchion.client.results import Comparison, Intervals, Plot

__all__ = ["Client", "Comparison", "Fit", "Intervals", "Plot", "StanchionWarning", "prior"]
