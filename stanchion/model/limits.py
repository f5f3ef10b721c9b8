"""How large a model may be."""

from dataclasses import dataclass

from stanchion.errors import TooLarge


@dataclass(frozen=True)
class ModelLimits:
    coefficients: int = 5_000  # columns of all design matrices, those of group terms included
    design_cells: int = 250_000_000  # those columns times the rows
    group_effects: int = 2_000_000
    correlated_effects: int = 100  # in one block
    categories: int = 100  # of a response
    responses: int = 20

    def check(self, limit: str, found: int, what: str, advice: str = "") -> None:
        if found > (most := getattr(self, limit)):
            raise TooLarge(f"The model has {found:,} {what}, and the limit is {most:,}. {advice}".strip(), limit=most)
