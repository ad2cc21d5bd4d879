from pathlib import Path

import numpy as np
import pytest

from gpstudio.data.columns.unit_words import SYMBOLS
from gpstudio.data.columns.units import dimension_of, format_unit, full_name, read_unit
from gpstudio.data.reading import read_table, read_text
from gpstudio.data.table import Table
from gpstudio.task.assigned_units import units_in_words, with_units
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


FULL_NAMES = {
    "newton metre": "Nm N·m N.m",
    "metre per second": "ms-1 ms^-1 ms⁻¹ m/s",
    "per millisecond": "1/ms /ms",
    "millipascal second": "mPas mPa.s",
    "kilogram per metre cubed": "kgm-3",
    "kilometre per second": "kms-1",
    "watt per metre per kelvin": "Wm-1K-1 W/mK",
    "volt per millikelvin": "V/mK",
    "millivolt per millisecond": "mV·ms-1",
    "milliampere hour per gram": "mAh/g",
    "volt": "V Volts",
    "plain number": "1",
}


@pytest.mark.parametrize(("name", "spellings"), FULL_NAMES.items())
def test_a_unit_means_what_a_scientist_means(name, spellings):
    assert {full_name(text) for text in spellings.split()} == {name}


@pytest.mark.parametrize("text", ["ppt", "mb", "fps", "Nm3", "a.u.", "mAU", "kt", "pH", "ton"])
def test_an_abbreviation_with_several_meanings_is_given_none(text):
    assert full_name(text) == f"“{text}”"


def test_every_familiar_symbol_has_a_size():
    assert all(word.is_known and word.factor > 0 for symbol in SYMBOLS for word in read_unit(symbol))


LABELS = {
    "freq/Hz": ("freq", "Hz"),
    "Freq(Hz)": ("Freq", "Hz"),
    "T/K": ("T", "K"),
    "I(A)": ("I", "A"),
    "m/kg": ("m", "kg"),
    "v/(m/s)": ("v", "m/s"),
    "Time(seconds)": ("Time", "seconds"),
    "k (W/(m K))": ("k", "W/(m K)"),
    "Air temp (C)": ("Air_temp", "°C"),
    "T [F]": ("T", "°F"),
    "Q (C)": ("Q", "C"),
    "x (C)": ("x", ""),
    "Absorbance (AU)": ("Absorbance", "a.u."),
    "decay rate (ms-1)": ("decay_rate", "1/ms"),
    "accel (g)": ("accel", "g0"),
}


@pytest.mark.parametrize(("label", "expected"), LABELS.items())
def test_a_label_gives_its_unit_and_settles_what_it_means(label, expected):
    (column,) = Table.from_arrays([[1]], [label]).columns
    assert (column.identifier, column.unit) == expected


def test_functions_and_ratios_state_no_unit():
    labels = ["log(T)", "V(t)", "Re(Z)", "dx/dt", "P/V", "x/L", "m/s", "km/h", "Na/K", "dose mg/kg", "beats/min"]
    assert {column.unit for column in Table.from_arrays(np.ones((len(labels), 1)), labels).columns} == {""}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("unit_Nm.csv", "torque in newton metre"),
        ("unit_AU.csv", "d in astronomical unit"),
        ("unit_ms-1.csv", "v in metre per second"),
        ("unit_mPas.csv", "viscosity in millipascal second"),
        ("units_above_header.xlsx", "m in kilogram, v in metre per second and E in joule"),
        ("slash_units.txt", "freq in hertz, Re_Z in ohm, time in second and I in milliampere"),
    ],
)
def test_a_file_s_units_are_told_in_full(name, words):
    (note,) = units_in_words(read_table(Path(__file__).parent / "files" / name))
    assert note.text.endswith(f"{words}.")


def test_a_stored_table_keeps_the_units_that_it_was_given():
    description, matrix = Table.from_arrays([[1], [2]], ["T (C)", "freq/Hz"]).to_stored()
    description["columns"][0]["unit"] = "C"
    description["columns"][1] |= {"unit": "", "identifier": "freq_Hz"}
    stored = Table.from_stored(description, matrix)
    assert (stored["T"].unit, stored["freq_Hz"].unit) == ("C", "")


def test_a_row_of_products_is_a_row_of_units():
    table = read_text("torque,flux,viscosity\nNm,Wm-2,mPas\n1,2,3\n2,3,4\n3,4,6\n")
    assert (table.identifiers, table["flux"].unit) == (("torque", "flux", "viscosity"), "Wm-2")
