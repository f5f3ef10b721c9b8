"""What a type of response is: how its column is read, and how its values are summarised and shown."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from stanchion.arrays import Array
from stanchion.errors import DataError
from stanchion.formula.syntax import Node
from stanchion.model.frame import Frame
from stanchion.model.labels import Labels
from stanchion.model.limits import ModelLimits
from stanchion.wording import quote


class Learner(Protocol):
    """The rows that a model is built from, with the levels that the request declares."""

    @property
    def frame(self) -> Frame: ...
    def labels_of(self, node: Node, /) -> Labels: ...
    def observed_labels(self, node: Node, /) -> Labels: ...
    def is_declared(self, node: Node, /) -> bool: ...
    def notice(self, code: str, message: str, /) -> None: ...


@dataclass(frozen=True)
class ResponseType(ABC):
    """Where there are `categories`, a row's response `y` is the position of its label among them."""

    categories: tuple[str, ...] = ()
    has_order: ClassVar[bool] = True  # without one, responses cannot be added up

    @abstractmethod
    def find_categories(self, learner: Learner, node: Node, family: str, limits: ModelLimits) -> tuple[str, ...]:
        """Those of the response `node` in the fitted rows. A column of the wrong type for `family` is refused."""

    @abstractmethod
    def read(self, frame: Frame, node: Node) -> Array:
        """The `y` of fitted rows and of new ones alike."""

    @property
    def mean_categories(self) -> tuple[str, ...]:
        """The categories along the last axis of the family's mean. There are none if the mean is one number."""
        return ()

    @property
    def reference(self) -> str | None:
        """The category with which the coefficients compare each of the others, if they do."""
        return None

    def probabilities(self, mean: Array) -> Array:
        """Of the categories, along a last axis, from the family's mean."""
        return mean

    def as_numbers(self, y: Array) -> Array:
        """The numbers by which responses are shown."""
        return y

    def scores(self, y: Array) -> Array:
        """The variables whose variances add up to that of the response, along a new last axis."""
        return y[..., None]

    def expected_scores(self, mean: Array) -> Array:
        """The expectation of `scores`, from the family's mean."""
        return mean[..., None]

    def scale_note(self, node: Node, label: str) -> str | None:
        """What the numbers of `as_numbers` mean, where they are not the user's own."""
        return None

    @abstractmethod
    def default_statistics(self) -> list[str]:
        """Those of a predictive check that names none."""

    @abstractmethod
    def axis_label(self, response: str) -> str:
        """For a plot of the mean of a response with this label."""

    def describe(self, show: Callable[[str], str]) -> list[str]:
        """Sentences for the report, in which `show` marks up each label."""
        return []


def invalid_response(node: Node, problem: str) -> DataError:
    return DataError(f"The response {quote(node.label)} {problem}", code="invalid_response", column=node.label)
