from stanchion.client.printing import table_text


def test_each_row_has_the_decimals_that_its_error_calls_for():
    rows = [
        {"parameter": "b_Intercept", "mean": 251.4051, "sd": 6.8, "ess_bulk": 3201.7},
        {"parameter": "b_x", "mean": -0.0012345, "sd": 0.00045, "ess_bulk": 410.2},
        {"parameter": "b_tiny", "mean": 3.21e-11, "sd": 1e-11, "ess_bulk": 999.9},
        {"parameter": "disc", "mean": 1.0, "sd": 0.0, "ess_bulk": None},
    ]
    assert table_text(rows, {"parameter": "", "mean": "Mean", "sd": "SD", "ess_bulk": "ESS"}).splitlines() == [
        "                 Mean       SD   ESS",
        "b_Intercept    251.41     6.80  3202",
        "b_x          -0.00123  0.00045   410",
        "b_tiny       3.21e-11    1e-11  1000",
        "disc             1.00     0.00     -",
    ]
