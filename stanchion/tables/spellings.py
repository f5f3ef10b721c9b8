"""How numbers and truth values are spelt in a cell."""

import re

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?"
LEADING_ZERO = r"[-+]?0[0-9]"
LIKE_A_NUMBER = re.compile(r"\W{0,3}[0-9][0-9.,'\s]{0,30}\D{0,4}")  # with a unit or separators: $5, 12%, 1,5, 20 ms

# Spreadsheets write truth values in their own language.
TRUTH = {
    **dict.fromkeys(("true", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("false", "f", "falsch", "faux", "falso", "onwaar"), False),
}
