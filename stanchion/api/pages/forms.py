"""The form that describes a model."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from stanchion.errors import InvalidInput
from stanchion.schemas.fits import FitRequest
from stanchion.wording import quote

_OWN_FIELDS = {"formula", "family", "name", "dataset"}


class ModelForm(BaseModel):
    formula: str = ""  # one a line
    family: str = "gaussian"
    name: str = ""
    more: str = ""  # any other fields of a fit request, as JSON

    @classmethod
    def of(cls, request: FitRequest) -> "ModelForm":
        """To start another model from. The name, alias and webhook stay with their own fit."""
        left_out: dict[str, Any] = {**dict.fromkeys([*_OWN_FIELDS, "alias", "webhook"], True), "sampler": {"seed"}}
        fields = request.model_dump(exclude=left_out, exclude_defaults=True)
        more = {name: value for name, value in fields.items() if value != {}}
        family = request.family
        if not isinstance(family, str):  # the form has room for one
            family, more = "gaussian", {"family": family, **more}
        formula = request.formula if isinstance(request.formula, str) else "\n".join(request.formula)
        return cls(formula=formula, family=family, more=json.dumps(more, indent=2) if more else "")

    def request(self, dataset: str) -> FitRequest:
        try:
            more = from_json(self.more.strip() or "{}")
        except ValueError as error:
            raise InvalidInput(f"The further settings are not valid JSON: {error}.") from error
        if not isinstance(more, dict):
            raise InvalidInput('The further settings must be one JSON object, such as {"link": "probit"}.')
        formulas: list[str] = []
        for line in filter(None, map(str.strip, self.formula.splitlines())):
            # A line without a tilde carries on the one before it.
            formulas.append(line if "~" in line or not formulas else f"{formulas.pop()} {line}")
        own = {"formula": formulas or "", "name": self.name.strip() or None, "dataset": dataset}
        try:
            return FitRequest.model_validate({"family": self.family, **more, **own})
        except ValidationError as error:
            faults = (f"{quote('.'.join(map(str, e['loc'])))}: {e['msg']}." for e in error.errors()[:10])
            raise InvalidInput(" ".join(faults)) from error
