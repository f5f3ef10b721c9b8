"""How numbers, truth values, dates and gaps are spelt in a cell."""

import re

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
LEADING_ZERO = r"[-+]?0[0-9]"
LIKE_A_NUMBER = re.compile(r"\W{0,3}[0-9][-0-9.,:/'\s]{0,30}\D{0,4}")  # with a unit or separators: $5, 12%, 1,5, 20 ms

_UNIT = (
    r"(?:[kcdmn\u00b5\u03bcu]?(?:g|m|[lL]|s|M|mol|Hz|Pa|V|W|J)|\u00b0[CF]?|IU|ppm|ppb|mmHg|bpm|dB|kcal|lbs?|oz|ft|ha"
    r"|h|hrs?|min|sec|yrs?|(?:second|minute|hour|day|week|month|year|point)s?|USD|EUR|GBP|CHF)[23\u00b2\u00b3]?"
)
UNIT = rf"{_UNIT}(?:/(?:{_UNIT}|d))*"

# Spreadsheets write truth values in their own language.
TRUTH = {
    **dict.fromkeys(("true", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "f", "falsch", "faux", "falso", "onwaar"), False),
}

# In any column of a text file or sheet: R's gap, and the errors of a spreadsheet.
GAPS = ("NA", "#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!")
NUMBER_GAPS = ("na", "n/a", "#n/a", "nan", "<na>", "null", "nat", ".")  # among numbers, truth values or dates

# A date that may be in doubt, by the order of its day and month or by its century, and perhaps a time.
LIKE_A_DATE = re.compile(
    r"(?:(?:[0-9]{1,2}[-/.]){2}[0-9]{4}|(?:[0-9]{1,2}/){2}[0-9]{2}|[0-9]{1,2}[- ][A-Z][a-z]{2}[- ][0-9]{2})"
    r"(?:[ T].{0,20})?"
)
