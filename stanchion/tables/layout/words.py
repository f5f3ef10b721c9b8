"""What a cell is likely to be, by how it is written: a value, the lack of one, or a remark about its column."""

import re

from stanchion.tables.spellings import NUMBER_GAPS, TRUTH, UNIT

_BARE_NUMBER = re.compile(r"[-+]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?")
_NUMBER = r"[-+\u2212]?[.,]?[0-9](?:[0-9.,'\u2019\u00a0\u202f]| [0-9]{3})*(?:[eE][-+]?[0-9]+)?"
_DATE = r"(?:[0-9]{1,4}[-/. ](?:[0-9]{1,2}|[A-Z][a-z]{2,8})[-/. ]|[A-Z][a-z]{2,8} [0-9]{1,2},? )[0-9]{1,4}(?:[ T].*)?"
_VALUE = re.compile(rf"[<>\u2264\u2265~$\u20ac\u00a3]? ?{_NUMBER} ?[%\u20ac]?|{_DATE}|[0-9]+:[0-9:.]+")
_TRUTH = {word for word in TRUTH if len(word) > 1}

# What people write where a case has no value.
_EXCUSE = re.compile(
    r"[-\u2013\u2014?.*x/]{1,2}|\?+|#.*[!?]|[<>].*[^>]|n\.? ?[adkrt]\.?|k\.? ?a\.?"
    r"|b?[dq]l|lo[dq]|dn[fks]|tbd|nil|none|inf"
    r"|(?:no|not|did not|didn't|don't|prefer not|below|above) .*[^?]"
    r"|(?:miss|unknown|absent|refus|declin|withdr|drop|exclu|lost|dead|died|fail|error|invalid|skip|pending|trace)\S*",
    re.IGNORECASE,
)
_TYPE = re.compile(
    r"[<(]?(?:u?int(?:eger)?|(?:big|small|tiny)int|long|byte|float|double|dbl|real|decimal|num(?:ber|eric(?:al)?)?"
    r"|str(?:ing)?|text|(?:n?var)?char(?:acter)?|chr|object|factor|fctr?|ord(?:ered|inal)?|categor(?:y|ical)|nominal"
    r"|scale|continuous|discrete|binary|bool(?:ean)?|logical|lgl|date|time|datetime|dttm|timestamp|[fiu](?:8|16|32|64))"
    r"[0-9]* ?(?:[(\[].*[)\]])?[>)]?",
    re.IGNORECASE,
)
_UNIT = re.compile(rf"{UNIT}|[%$\u20ac\u00a3]|[(\[].*[)\]]")
_REMARK = re.compile(r'(?=.*\w)(?=.*\?).*|\{".*\}|[-=_+:]{3,}')  # a question, an id in JSON, or a rule

NOTE = re.compile(
    r"(?:[#*\u2020\u2021\u00a9]|//|--)\W*[^\W0-9].*|(?:(?:foot)?notes?|sources?|n\.?b\.?|legend|key)\s*[:.].*"
    r"|\([0-9]+ rows?.*\)|(?:n|total)\s*[=:]\s*[0-9].*|(?:the )?end(?: of .*)?|eof|[-=_+`]{3,}|\x1a",
    re.IGNORECASE | re.DOTALL,
)


def is_number(cell: str) -> bool:
    """With nothing around it."""
    return bool(_BARE_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """A number, a date or a truth value."""
    return bool(_VALUE.fullmatch(cell)) or cell.lower() in _TRUTH


def is_excuse(cell: str) -> bool:
    return cell.lower() in NUMBER_GAPS or (bool(_EXCUSE.fullmatch(cell)) and not is_type(cell))


def is_type(cell: str) -> bool:
    return bool(_TYPE.fullmatch(cell))


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def is_remark(cell: str) -> bool:
    return bool(_REMARK.fullmatch(cell))
