"""How a model is sampled, and how that went."""

from typing import Literal

from pydantic import Field

from stanchion.schemas.common import Notice, Schema

type EngineName = Literal["stanli", "cmdstan"]
type Method = Literal["marginal", "whitened", "plain", "prior"]


class Sampler(Schema):
    """Settings of NUTS. One that is left out is ours to choose, and to change if the first run is unhealthy."""

    chains: int = Field(default=4, ge=1, le=64, description="The number of chains.")
    draws: int | None = Field(
        default=None, ge=10, le=1_000_000, description="Draws kept of each chain; 1,000 at first."
    )
    warmup: int | None = Field(default=None, ge=20, le=1_000_000, description="Warm-up iterations of each chain.")
    thin: int | None = Field(
        default=None, ge=1, le=1000, description="Iterations run for each draw that is kept; 1 at first."
    )
    adapt_delta: float | None = Field(
        default=None, gt=0, lt=1, description="The acceptance rate that sets the step size."
    )
    max_treedepth: int | None = Field(default=None, ge=1, le=20, description="An iteration takes at most 2^this steps.")
    seed: int | None = Field(
        default=None, ge=0, lt=2**31, description="Chosen on acceptance if left out.", examples=[1]
    )
    engine: Literal["auto", "stanli", "cmdstan"] = Field(
        default="auto",
        description="`auto` is stanli, or CmdStan where that is installed and stanli cannot run the program.",
    )


class Attempt(Schema):
    """One run of the sampler: its settings and its symptoms."""

    method: Method = Field(description="The coordinates in which the posterior was sampled.")
    engine: EngineName | None = Field(description="Null for draws straight from the priors.")
    chains: int
    draws: int
    warmup: int
    thin: int
    adapt_delta: float
    max_treedepth: int
    gradients: int = Field(description="Gradients evaluated for the draws that were kept.")
    divergences: int
    treedepth_hits: int = Field(description="Draws whose trajectory was cut short by `max_treedepth`.")
    max_rhat: float | None = Field(description="The largest R-hat in the summary.")
    min_ess_bulk: float | None = Field(description="The least bulk effective sample size in the summary.")
    min_ess_tail: float | None = Field(description="The least tail effective sample size in the summary.")
    max_rhat_effects: float | None = Field(description="The largest R-hat of any group effect.")
    min_bfmi: float | None = Field(default=None, description="The least E-BFMI of any chain.")
    problems: list[Notice] = Field(description="What is wrong with this run, and what to try.")


class Diagnostics(Schema):
    """Whether the draws can be trusted."""

    healthy: bool = Field(
        description="No default prior pulls against the data, and one mode holds the posterior. There is no "
        "divergence, every R-hat is at most 1.01, every ESS at least 400, and every E-BFMI at least 0.3."
    )
    problems: list[Notice] = Field(
        description="What is wrong with the posterior, and then with the last attempt's draws."
    )
    divergences: int
    max_rhat: float | None
    min_ess_bulk: float | None
    min_ess_tail: float | None
    min_bfmi: float | None = None
    attempts: list[Attempt] = Field(description="Every run, in order.")
