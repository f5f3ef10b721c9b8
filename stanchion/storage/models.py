"""A fit's model, as JSON. One that an earlier release stored is upgraded as it is read, and is never rewritten."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import orjson
from pydantic import TypeAdapter, with_config

from stanchion.model.spec import Model
from stanchion.storage.formats import check_format

FORMAT = 2  # A test fails if the model's fields change and this does not.

type Json = dict[str, Any]


@with_config(extra="forbid", ser_json_inf_nan="strings")
@dataclass(frozen=True)
class StoredModel:
    model: Model
    dropped: list[int]  # the positions of the data set's rows that the model leaves out
    format: int = FORMAT

    def to_json(self) -> str:
        return ADAPTER.dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "StoredModel":
        stored = orjson.loads(text)
        check_format("The model", stored["format"], FORMAT)
        if stored["format"] == FORMAT:
            return ADAPTER.validate_json(text)
        for found in range(stored["format"], FORMAT):
            stored |= {"model": UPGRADES[found](stored["model"]), "format": found + 1}
        return ADAPTER.validate_json(orjson.dumps(stored))


def _to_2(model: Json) -> Json:
    """Format 1 had one response, whose fields were the model's own. New fields default to what it meant."""
    own = ("family_name", "link", "categories", "outcome")
    return {"responses": [{name: model[name] for name in own}]} | {k: v for k, v in model.items() if k not in own}


UPGRADES: dict[int, Callable[[Json], Json]] = {1: _to_2}  # by the format that each reads
ADAPTER = TypeAdapter(StoredModel)
