"""What a plot's response axis shows."""

from dataclasses import dataclass

from stanchion.model.families.additions.trials import TRIALS
from stanchion.model.families.additions.truncation import TRUNC
from stanchion.model.links import IDENTITY
from stanchion.services.plots.subject import Subject


@dataclass(frozen=True)
class ResponseScale:
    """The expected response, unless a parameter of the family or the link's scale is asked for."""

    subject: Subject
    asked: str | None

    @property
    def dpar(self) -> str | None:
        """Rows differ in their trials, so successes are drawn as a share of them."""
        return self.asked or ("mu" if TRIALS in self.subject.model.family.additions else None)

    @property
    def is_linear(self) -> bool:
        return self.subject.query.kind == "linear"

    @property
    def is_of_data(self) -> bool:
        """Whether the data can be drawn on the same axis."""
        family = self.subject.model.family
        if self.asked is None and not self.is_linear:
            return True
        truncated = TRUNC.written_in(self.subject.model.outcome)
        is_mean = family.normal_scale is IDENTITY or family.counts_successes
        return (
            is_mean and not truncated and self.asked in (None, "mu") and (not self.is_linear or family.link is IDENTITY)
        )

    @property
    def label(self) -> str:
        model, response = self.subject.model, self.subject.response
        if not self.is_of_data:
            return f"Linear predictor of {self.dpar or response}" if self.is_linear else str(self.dpar)
        label = model.family.response_type.axis_label(response)
        return f"{label} per trial" if TRIALS in model.family.additions else label
