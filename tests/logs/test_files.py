"""A file as people save it gives the values of a clean one, or a message with the remedy."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sekf_transfer.errors import InputError
from sekf_transfer.logs import read_log, sources, stream_log, table

BODY = "0,20.5,0\n10,21.25,40\n20,22.125,40\n30,23,100\n"
CLEAN = "t,T1,Q1\n" + BODY
EXPECTED = [[0, 20.5, 0], [10, 21.25, 40], [20, 22.125, 40], [30, 23, 100]]


def timed(header, *times):
    rows = (f"{time},{t1},{q1}" for time, (_, t1, q1) in zip(times, EXPECTED, strict=True))
    return "\n".join([f"{header},T1,Q1", *rows])


def around_midnight(before, after):
    return timed("when", before % 40, before % 50, after % 0, after % 10)


SAME = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    **{repr(end): CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")},
    **{repr(gap): CLEAN.replace(",", gap) for gap in (";", "\t", "|", "   ", ", ", ",\t")},
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 't,T1,Q1\n0,"20,5",0\n10,"21,25",40\n20,"22,125",40\n30,23,100\n',
    "thousands": 't (ms),T1,Q1\n0,20.5,0\n"10,000",21.25,40\n"20,000",22.125,40\n"30,000",23,100',
    "German thousands": "t (ms);T1;Q1\n0;20,5;0\n10.000;21,25;40\n20.000;22,125;40\n30.000;23;100",
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Step test, unit 7\n\nOperator,Kim\nInterval,10\n\n" + CLEAN,
    "padded title": "Step test,,\nExported,2025-01-31,\n,,\n" + CLEAN,
    "comments": "# made by a script\n" + CLEAN.replace("20,22", "# lid opened, 2 min\n20,22"),
    "numpy header": "# " + CLEAN.replace(",", " "),
    "units in names": "Time (sec), Temperature 1 (degC), Heater 1 (%)\n" + BODY,
    "other spellings": "TIME_S,tc1 [°C],heater_1\n" + BODY,
    "row of units": "t,T1,Q1\ns,°C,%\n" + BODY,
    "row of groups": "Clock,Sensors,Outputs\n" + CLEAN,
    "units in cells": "t,T1,Q1\n0,20.5 °C,0%\n10,21.25 °C,40%\n20,22.125 °C,40%\n30,23 °C,100%",
    "kelvin": "t,T1 (K),Q1\n0,293.65,0\n10,294.4,40\n20,295.275,40\n30,296.15,100\n",
    "Fahrenheit": "t,T1,Q1\ns,°F,0-1\n0,68.9,0\n10,70.25,.4\n20,71.825,.4\n30,73.4,1\n",
    "index column": pd.DataFrame(EXPECTED, columns=["t", "T1", "Q1"]).to_csv(),
    "remarks": 't,T1,Q1,note\n0,20.5,0\n10,21.25,40,"on,\nat last"\n20,22.125,40,\n30,23,100,ok\n',
    "trailing separators": "t,T1,Q1\n" + BODY.replace("\n", ",\n"),
    "header again": CLEAN.replace("20,22", "t,T1,Q1\n20,22"),
    "total": CLEAN + "Total,86.875,180\n",
    "cut short": CLEAN + "40,2",
    "cut short and resumed": CLEAN.replace("20,22", "20,2\n20,22"),
    "wrapped names": '"Time\n(s)","T1\n(°C)",Q1\n' + BODY,
    "rows below the units": "t,T1,Q1\ns,Deg C,%\n,Sample,Sample\n" + BODY,
    "table of details": "Channel,A,B\nGain,1,1\nEnd of details\n" + CLEAN,
    "compact stamps": around_midnight("202503012359%02d", "202503020000%02d"),
    "newest first": "t,T1,Q1\n" + "\n".join(reversed(BODY.split())),
    "hours": timed("Time [h]", *(k / 360 for k in range(4))),
    "Unix ms": timed("timestamp", *(1735689600000 + 10000 * k for k in range(4))),
    "serial dates": timed("datetime", *(45700.5 + k / 8640 for k in range(4))),
    "ISO": around_midnight("2025-03-01T23:59:%02dZ", "2025-03-02T00:00:%02dZ"),
    "summer time": around_midnight("2025-03-30 01:59:%02d+01:00", "2025-03-30 03:00:%02d+02:00"),
    "day first": around_midnight("01.03.2025 23:59:%02d", "02.03.2025 00:00:%02d"),
    "month first": around_midnight("3/1/25 11:59:%02d PM", "3/2/25 12:00:%02d AM"),
    "year first": around_midnight("2025/03/01 23:59:%02d", "2025/03/02 00:00:%02d"),
    "month name": around_midnight("28-Feb-2025 23:59:%02d.5", "01-Mar-2025 00:00:%02d.5"),
    "ctime": around_midnight("Fri Feb 28 23:59:%02d 2025", "Sat Mar  1 00:00:%02d 2025"),
    "time of day": around_midnight("23:59:%02d", "00:00:%02d"),
    "minutes and seconds": around_midnight("59:%02d.3", "00:%02d.3"),
    "date and time apart": around_midnight("31/01/2025,23:59:%02d", "01/02/2025,0:00:%02d").replace(
        "when", "Date,Time"
    ),
    "stalled timestamp": timed("begun,t", *(f"2025-01-31 12:00:00,{t}" for t in (0, 10, 20, 30))),
}


def assert_expected(source, model, **options):
    (run,) = read_log(source, model=model, **options).runs
    np.testing.assert_allclose(np.c_[run.time, run.states, run.inputs], EXPECTED, atol=1e-6)


@pytest.mark.parametrize("name", SAME)
def test_text_as_people_save_it(name, save, model):
    assert_expected(save(SAME[name]), model)


@pytest.mark.parametrize("name", [name for name in SAME if name != "newest first"])
def test_a_stream_reads_the_same_text(name, save, model):
    rows = [[s.time, *s.states, *s.inputs] for s in stream_log(save(SAME[name]), model)]
    np.testing.assert_allclose(rows, EXPECTED, atol=1e-6)


@pytest.mark.parametrize("name", ["remarks", "day first", "time of day", repr("\r\n"), "bom"])
def test_blocks_may_end_anywhere(name, save, model, monkeypatch):
    monkeypatch.setitem(sources.BLOCK_BYTES, "whole", 3)
    assert_expected(save(SAME[name]), model)


REMEDIED = [
    (BODY, "--names t,Q1,T1", {"names": ["t", "T1", "Q1"]}),
    ("t,inlet,Q1\n" + BODY, "'inlet'.*--column T1=NAME", {"columns": {"T1": "Inlet"}}),
    ("n,T1,Q1\n" + BODY, "--time", {"time": "n"}),
    ("T1,Q1\n20.5,0\n21.25,40\n\n22.125,40\n23,100\n", "--period", {"period": "10s"}),
    ("t,T1 (V),Q1\n" + BODY, "'V'.*--column", {"columns": {"T1": "T1 (V)"}}),
    (timed("t", 0, 10000, 20000, 30000), "--time-unit", {"time_unit": "ms"}),
    (timed("t", 0, 1, 2, 3), "--time-unit", {"time_unit": "10s"}),
    (timed("t (ticks)", 0, 100, 200, 300), "'ticks'.*--time-unit", {"time_unit": "0.1s"}),
    (timed("t", "0:00", "0:10", "0:20", "0:30"), "--time-unit s", {"time_unit": "s"}),
    (
        "t\tT1\tQ1\n0\t20,500\t0\n10\t21,250\t40\n20\t22,125\t40\n30\t23,000\t100\n",
        "line 2, 'T1'.*'20,500'.*--decimal",
        {"decimal": ","},
    ),
    (
        timed("t,Temperature 1", *(f"{t},99" for t in (0, 10, 20, 30))).replace("T1", "TC1"),
        "'Temperature 1'.*'TC1'.*--column",
        {"columns": {"t1": "TC1"}},
    ),
]


@pytest.mark.parametrize(("text", "message", "options"), REMEDIED)
def test_the_option_that_a_refusal_names_is_the_remedy(text, message, options, save, model):
    with pytest.raises(InputError, match=f"log.csv: .*{message}"):
        read_log(save(text), model=model)
    assert_expected(save(text), model, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("t,T1,Q1\n", "no row of numbers"),
        ("t,T1\n0,20\n10,21\n", "--constant Q1=VALUE"),
        ("t,T1,Q1\n0,20,\n10,21,\n", "Q1 has no values"),
        ("t,T1,Q1\n0,20,1\n", "never advances"),
        ("t,T1,Q1\n" + BODY.replace(".", ",") * 2, "more cells than the header.*line 2"),
        (CLEAN + "40,Comm fail,0\n" * 4, "'T1' is not a number.*line 6: 'Comm fail'"),
        (CLEAN + "t,Q1,T1\n0,0,20\n", "line 6 starts a table with other columns"),
        (CLEAN + '40,"20,0\n50,20,0\n', "quote on line 6"),
        ("x" * (2 << 20), "longer than 1 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_unusable_text_is_refused_in_one_line(text, message, save, model):
    with pytest.raises(InputError, match=message) as refusal:
        read_log(save(text), model=model)
    assert "\n" not in str(refusal.value)


def test_dates_that_can_be_read_both_ways_need_an_order(save):
    path = save("day,x\n01/02/2025,1\n01/03/2025,2\n01/04/2025,3\n")
    with pytest.raises(InputError, match="--date-order"):
        read_log(path)
    assert read_log(path, date_order="mdy").period == 86400


def test_other_encodings(save, model):
    assert_expected(save(SAME["Fahrenheit"], encoding="cp1252"), model)
    with pytest.raises(InputError, match="--encoding"):
        read_log(save(CLEAN, encoding="utf-16"), model=model)
    assert_expected(save(CLEAN, encoding="utf-16"), model, encoding="utf-16")


def test_a_bad_cell_is_missing_and_never_zero(save, model):
    text = CLEAN + "40,#N/A,100\n50,about 3,\n60,9.9e37,n/a\n70,25,0\n"
    log = read_log(save(text.replace("\n", "\r\r\n")), model=model)
    np.testing.assert_array_equal(log.runs[0].states[3:, 0], [23, np.nan, np.nan, np.nan, 25])
    np.testing.assert_array_equal(log.runs[0].inputs[3:, 0], [100, 100, 100, 100, 0])
    assert any("line 7: 'about 3'" in note for note in log.notes)


@pytest.mark.parametrize(
    "clock",
    [
        pd.RangeIndex(0, 40, 10, name="t"),
        pd.date_range("2025-03-30 01:59:40", periods=4, freq="10s", tz="Europe/Oslo"),
        pd.timedelta_range("1D", periods=4, freq="10s"),
    ],
)
def test_dataframes_and_parquet_with_the_clock_as_index(clock, model, tmp_path):
    frame = pd.DataFrame([row[1:] for row in EXPECTED], clock, ["T1", "Q1"]).convert_dtypes()
    before = frame.copy()
    assert_expected(frame, model)
    pd.testing.assert_frame_equal(frame, before)
    frame.to_parquet(tmp_path / "log.parquet")
    assert_expected(tmp_path / "log.parquet", model)


def test_a_workbook_is_read_as_it_is_shown(model, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "log.XLSX"
    book.active.append(["Notes on the test"])
    sheet = book.create_sheet("Data")
    for row in (["Step test"], [], ["When", "T1", "Q1"]):
        sheet.append(row)
    for t, t1, q1 in EXPECTED:
        sheet.append([datetime.datetime(2025, 1, 2) + datetime.timedelta(0, t), t1, q1 / 100])
        sheet.cell(sheet.max_row, 3).number_format = "0%"
    book.save(path)
    assert_expected(path, model)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match=r"--sheet.*'Data Copy'"):
        read_log(path, model=model)
    assert_expected(path, model, sheet="data")


@pytest.mark.parametrize("name", ["log.xlsx", "log.parquet", "log.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(name, save, model):
    with pytest.raises(InputError, match=name):
        read_log(save(CLEAN, name), model=model)


def test_too_many_rows_are_refused_before_any_is_parsed(save, model, monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="more than 1,000 rows"):
        read_log(save("not even a number\n" * 100_000), model=model)
