"""A response that is a measurement or a count."""

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.formula.syntax import Name, Node
from stanchion.model.frame import Frame
from stanchion.model.limits import ModelLimits
from stanchion.model.response_types.base import Learner, ResponseType
from stanchion.tables.spellings import LIKE_A_NUMBER
from stanchion.wording import listing, quote


class Number(ResponseType):
    def find_categories(self, learner: Learner, node: Node, family: str, limits: ModelLimits) -> tuple[str, ...]:
        _refuse_categories(learner.frame, node, family)
        return ()

    def read(self, frame: Frame, node: Node) -> Array:
        return frame.numbers(node)

    def scale_note(self, node: Node, label: str) -> str | None:
        return None if isinstance(node, Name) else f"Responses are on the scale of {quote(label)}."

    def default_statistics(self) -> list[str]:
        return ["mean", "sd", "min", "max"]

    def axis_label(self, response: str) -> str:
        return response


def _refuse_categories(frame: Frame, node: Node, family: str) -> None:
    """A response of words needs another family, where one with a few words among its numbers needs correcting."""
    try:
        frame.values(node)
    except DataError as error:
        if error.code != "not_numeric" or not isinstance(node, Name):
            raise
        labels = frame.labels(node).observed()
        if labels.counts[[bool(LIKE_A_NUMBER.fullmatch(level)) for level in labels.levels]].sum() > frame.rows / 2:
            raise
        choice = (
            "`bernoulli`, for two outcomes"
            if len(labels.levels) <= 2
            else "`cumulative` if they have an order, which `levels` in `factors` declares, or else `categorical`"
        )
        raise DataError(
            f"The response {quote(node.label)} holds categories ({listing(labels.levels, most=6)}), and the "
            f"{family} family needs numbers. Choose another `family`: {choice}.",
            code="not_numeric",
            column=node.label,
            rows=error.fields["rows"],
        ) from error
