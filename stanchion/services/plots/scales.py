"""What a plot's response axis shows."""

from dataclasses import dataclass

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
        return self.asked or ("mu" if "trials" in self.subject.model.family.additions else None)

    @property
    def is_linear(self) -> bool:
        return self.subject.query.kind == "linear"

    @property
    def is_of_data(self) -> bool:
        """Whether the data can be drawn on the same axis."""
        family = self.subject.model.family
        if self.asked is None and not self.is_linear:
            return True
        truncated = any(field in ("lb", "ub") for field, _ in self.subject.model.outcome.additions)
        is_mean = family.normal_scale is IDENTITY or family.kind == "binary" or "trials" in family.additions
        return (
            is_mean and not truncated and self.asked in (None, "mu") and (not self.is_linear or family.link is IDENTITY)
        )

    @property
    def label(self) -> str:
        model, response = self.subject.model, self.subject.response
        if not self.is_of_data:
            return f"Linear predictor of {self.dpar or response}" if self.is_linear else str(self.dpar)
        if model.family.kind == "binary":
            return f"P({response} = {model.categories[1]})"
        if model.family.kind != "number":
            return "Probability"
        return f"{response} per trial" if "trials" in model.family.additions else response
