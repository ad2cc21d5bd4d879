import numpy as np
import pytest

from gpstudio.data.columns.units import dimension_of, format_unit, read_unit
from gpstudio.data.table import Table
from gpstudio.task.assigned_units import with_units
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "m/s^2",
            "m/s²",
            "m s-2",
            "m·s⁻²",
            "m*s**-2",
            "m/s2",
            "m/s/s",
            "m.s-2",
            "metres per second^2",
            "N/kg",
            "km/h/s",
        ],
        ["°C", "degC", "deg C", "ºC", "℃", "K", "°F", "celsius"],
        ["µm", "μm", "um", "km", "inch", "Å", "1000 m", "10^3 m", "(m^2)^(1/2)"],
        ["1/min", "Hz", "min-1", "/s", "s^-1"],
        ["%", "1", "-", "rad", "°", "ppm", "mg/kg"],
        ["kg m-3", "g/cm³", "kg/m3", "mg/L"],
        ["J/kg K", "J/(kg·K)", "J kg-1 K-1", "kJ/kg/°C"],
        ["W/m2K", "W/(m²K)", "W m-2 K-1"],
        ["counts/s", "counts s-1", "counts per min"],
        ["bn $/yr", "bn $ per day"],
    ],
    ids=lambda spellings: spellings[0],
)
def test_spellings_of_one_dimension(spellings):
    assert [dimension_of(read_unit(text)) for text in spellings] == [dimension_of(read_unit(spellings[0]))] * len(
        spellings
    )


@pytest.mark.parametrize(
    "text", ["counts", "bn $", "CO2", "dB", "9**9**9**9", "m^99^99", "((m)", "m" * 5000, "a+b", "0"]
)
def test_what_pint_does_not_know_is_a_base_unit_of_its_own(text):
    assert dimension_of(read_unit(text)) == {text: 1}


def test_any_text_is_read_as_some_unit_that_can_be_shown():
    random, pieces = (
        np.random.default_rng(0),
        [
            *[
                "m",
                "s",
                "kg",
                "(",
                ")",
                "/",
                "*",
                "^",
                "**",
                "-",
                "2",
                "9",
                "0",
                ".",
                "°",
                "%",
                "µ",
                "²",
                "⁻",
                "e",
                "$",
                "_",
                "per",
                "1e99",
            ],
            " ",
        ],
    )
    for _ in range(2000):
        assert format_unit(read_unit("".join(random.choice(pieces, random.integers(1, 9)))).items())


def test_columns_that_are_worked_out_get_their_units_and_a_typed_one_comes_first():
    time = np.linspace(0, 5, 60)
    table = Table.from_arrays([time, np.cos(time), np.sin(time)], ["t (min)", "v [m/s]", "x (m)"])
    recipe = with_units(table, default_recipe(table), {"x (m)": "km"})
    dataset = build_dataset(table, read_line(table, recipe, "D(x, t) = f(lag(v, 1), x)").recipe)
    assert [dataset.units[name] for name in (dataset.target, *dataset.inputs)] == ["km/min", "m/s", "km"]
    assert build_dataset(table, with_units(table, recipe, {"x": ""})).units["x"] == "m"
