"""How numbers, truth values, dates and gaps are spelt in a cell."""

import re

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
LEADING_ZERO = r"[-+]?0[0-9]"
LIKE_A_NUMBER = re.compile(r"\W{0,3}[0-9][-0-9.,:/'\s]{0,30}\D{0,4}")  # with a unit or separators: $5, 12%, 1,5, 20 ms

# Spreadsheets write truth values in their own language.
TRUTH = {
    **dict.fromkeys(("true", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "f", "falsch", "faux", "falso", "onwaar"), False),
}

GAPS = ("NA", "#N/A", "#NULL!")  # in any column of a text file or sheet: R's, Excel's and SPSS's
NUMBER_GAPS = ("na", "n/a", "#n/a", "nan", "<na>", "null", "nat", ".")  # among numbers, truth values or dates

# A date that may be in doubt, by the order of its day and month or by its century, and perhaps a time.
LIKE_A_DATE = re.compile(
    r"(?:(?:[0-9]{1,2}[-/.]){2}[0-9]{4}|(?:[0-9]{1,2}/){2}[0-9]{2}|[0-9]{1,2}[- ][A-Z][a-z]{2}[- ][0-9]{2})"
    r"(?:[ T].{0,20})?"
)
