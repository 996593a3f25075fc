import pytest

from shillbench.report.wording import interval, number, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.3821, "0.382"),
        (0.0123, "0.012"),
        (0.00999, "0.010"),
        (0.00034, "0.00034"),
        (-1e-17, "0.000"),
    ],
)
def test_a_small_figure_keeps_two_significant_digits(value, text):
    assert number(value) == text


def test_a_small_share_is_not_zero_percent():
    assert percent(0.00034) == "0.034%"


@pytest.mark.parametrize(("high", "text"), [(0.5003, "0.5001 to 0.5003"), (0.5001, "")])
def test_the_ends_of_an_interval_never_read_the_same(high, text):
    assert interval({"lift_low": 0.5001, "lift_high": high}, "lift") == text
