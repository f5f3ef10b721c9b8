import pytest

from stanchion.services.report.wording import figures


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (251.234, 7.46, "251.2"),
        (-0.48123, 0.3, "\N{MINUS SIGN}0.48"),
        (-0.001, 0.3, "0.00"),
        (1234567.8, 450, "1,234,568"),
        (0.000123456, 0.00002, "0.000123"),
        (1.23456e-9, 1e-10, "1.23e-09"),
        (1.000000123, 2e-8, "1.000000123"),
        (1.0, 0, "1.00"),
        (None, 1, "\N{EN DASH}"),
    ],
)
def test_a_figure_has_the_digits_that_its_error_warrants(value, error, text):
    assert figures(value, error) == text
