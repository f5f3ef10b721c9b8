"""Questions about parameters, written as expressions."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from stanchion.schemas.posterior import IntervalOptions, PosteriorRow


class HypothesesRequest(IntervalOptions):
    expressions: list[Annotated[str, Field(max_length=10_000)]] = Field(
        min_length=1,
        max_length=1000,
        description="Arithmetic, functions and comparisons over any parameters. Backticks quote a name.",
        examples=[["exp(2 * b_x)", "b_x > 0"]],
    )
    rope: Annotated[list[float], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="The limits of a region of practical equivalence.", examples=[[-0.1, 0.1]]
    )
    draws: int | None = Field(default=None, ge=1, description="Also give this many draws, the same ones for every row.")

    @model_validator(mode="after")
    def _rope_rises(self) -> Self:
        if self.rope and self.rope[0] >= self.rope[1]:
            raise ValueError("`rope` is a lower limit and then a greater upper limit, as in [-0.1, 0.1]")
        return self


class HypothesisRow(PosteriorRow):
    """For one comparison, the posterior columns are those of its left side less its right."""

    expression: str
    probability: float | None = Field(description="The share of draws in which a comparison holds.")
    evidence_ratio: float | None = Field(description="The odds of that probability.")
    rope: float | None = Field(description="The share of draws within the region of practical equivalence.")
    draws: list[float | None] | None = None
