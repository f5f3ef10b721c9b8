"""A fit's model, as JSON."""

from dataclasses import dataclass

from pydantic import TypeAdapter, with_config
from pydantic_core import from_json

from stanchion.model.spec import Model
from stanchion.storage.formats import check_format

FORMAT = 2  # Format 1 lacks `Predictor.joint` and `Block.basis`, whose defaults say what its priors meant.


@with_config(ser_json_inf_nan="strings")
@dataclass(frozen=True)
class StoredModel:
    model: Model
    dropped: list[int]  # the positions of the data set's rows that the model leaves out
    format: int = FORMAT

    def to_json(self) -> str:
        return _ADAPTER.dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "StoredModel":
        check_format("The model", from_json(text)["format"], FORMAT)
        return _ADAPTER.validate_json(text)


_ADAPTER = TypeAdapter(StoredModel)
