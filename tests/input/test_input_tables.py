"""Text tables as people save them, joined to dimensions by label."""

import csv
import datetime
import gzip
import json
import zipfile
from pathlib import Path

import pytest

from support import DRIVERS, REFERENCE_DATA, ROOT, execute, needs_reference_data

AGE = ["age", ["0-4", "5-9", "75+"]]
TOWN = ["town", ["Zürich", "New York"]]
PATCH = ["patch", 3]
FIPS = ["state", ["01000", "02000"]]


def join(content, axes, status=0, array=None, unit=None, **spec):
    if content is not None:
        Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    request = {"read": {"file": "t.csv", **spec}, "axes": axes}
    request |= {key: value for key, value in {"array": array, "unit": unit}.items() if value}
    done = execute(
        DRIVERS / "input", "join", json.dumps(request, ensure_ascii=False), status=status
    )
    return done.stderr if status else done.stdout.splitlines()


def values(content, axes, **spec):
    return {
        int(element): float(value) for element, value in map(str.split, join(content, axes, **spec))
    }


def series(content, axes, **spec):
    return [
        (int(e), time, float(value))
        for e, time, value in map(str.split, join(content, axes, **spec))
    ]


CLEAN = "age_group,people\n5-9,1234.5\n0-4,0.25\n75+,7\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-32": CLEAN.encode("utf-32"),
    "title with a quote": '"People" by age\n# "a\n' + CLEAN + '# b"\n',
    "joined files": CLEAN.replace("75+", "age_group,people\n75+"),
    "source with a comma": CLEAN + "Source: census, 2020\n",
    "tabs at the ends of rows": "age_group\tpeople\n5-9\t1234.5\t\n0-4\t0.25\t\n75+\t7\t\n",
    "total first": CLEAN.replace("5-9", "All ages,1241.75\n5-9"),
    "padded notes": CLEAN + ",\n1. These figures are rounded.,\nSee above,\n",
    "column called #": "#,age_group,people\nx,5-9,1234.5\ny,0-4,0.25\nz,75+,7\n",
    "filtered by pandas": ",age_group,people\n4,5-9,1234.5\n1,0-4,0.25\n9,75+,7\n",
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.strip(),
    "semicolons": SEMICOLONS,
    "semicolons under titles": "People, by age\nUK, 2020\n" + SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("0.25", '"0,25"'),
    "percent and exponent": CLEAN.replace("0.25", "25%").replace("1234.5", "1.2345E+03"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces under a title": "People in each age group\n" + CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "quotes": '"age_group","people"\n"5-9","1234.5"\n="0-4","0.25"\n" 75+ ","7"\n',
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "People\n\n" + CLEAN,
    "padded title": "People,\n,\n" + CLEAN,
    "title with a comma": "People, 2020 census\n\n" + CLEAN,
    "details": "# Exported: 2025-11-21\nYear:,2020\n" + CLEAN,
    "numpy header": "# " + CLEAN,
    "blank rows": CLEAN.replace("0-4", " \n,\n0-4") + "\n,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "header case": CLEAN.replace("age_group,people", "Age Group , PEOPLE"),
    "total and note": CLEAN + "Total,1241.75\n\nSource: made up\n",
    "reversed": "people,age_group\n1234.5,5-9\n0.25,0-4\n7,75+\n",
    "notes": 'age_group,people,note\n5-9,1234.5,"a, ""b""\nc"\n0-4,0.25\n75+,7,x;y\n',
    "pandas": ",age_group,people\n0,5-9,1234.5\n1,0-4,0.25\n2,75+,7\n",
    "R": '"age_group" "people"\n"1" "5-9" 1234.5\n"2" "0-4" 0.25\n"3" "75+" 7\n',
}


@pytest.mark.parametrize(
    "spec", [{}, {"index": "age_group", "value": "people"}], ids=["bare", "named"]
)
@pytest.mark.parametrize("name", SAVED)
def test_a_long_table_reads_the_same_however_it_was_saved(name, spec):
    assert values(SAVED[name], [AGE], **spec) == {0: 0.25, 1: 1234.5, 2: 7}


@pytest.mark.parametrize("axis", [AGE, PATCH], ids=["labels", "size"])
@pytest.mark.parametrize(
    "content",
    [
        "3\n1.5\n2\n",
        "n\n3\n1,5\n2\n",
        "Title\n\nn\n3\n1.5\n2\n",
        "3,1.5,2\n",
        "3 1.5 2",
        ",0\n0,3\n1,1.5\n2,2\n",
    ],
)
def test_a_row_or_column_without_labels_is_in_order(content, axis):
    assert values(content, [axis]) == {0: 3, 1: 1.5, 2: 2}


@pytest.mark.parametrize(
    ("content", "axis"),
    [
        ("75+,0-4,5-9\n2,3,1\n", AGE),
        ("75+,2\n0-4,3\n5-9,1\n", AGE),
        ("3,1,2\n2,3,1\n", PATCH),
        ("3,2\n1,3\n2,1\n", PATCH),
        ("id,n\n3,2\n1,3\n2,1\n", PATCH),
        ("age,2020\n75+,2\n0-4,3\n5-9,1\n", AGE),
        ("group,2020\n75+,2\n0-4,3\n5-9,1\n", AGE),
        ("#3,2\n#1,3\n#2,1\n", ["ward", ["#1", "#2", "#3"]]),
        ("3.0e+00,2\n1.0,3\n2,1\n", PATCH),
        (",n\n3,2\n1,3\n2,1\n", PATCH),
        (",n\n0,2\n1,3\n2,1\n", ["age", [1, 2, 0]]),
        (",a,n\n0,0,2\n1,2,1\n2,1,3\n", ["age", [1, 2, 0]]),
        ("n,patch\n2,3\n3,1\n1,2\n", PATCH),
    ],
)
def test_one_dimension_is_joined_by_label(content, axis):
    assert values(content, [axis]) == {0: 3, 1: 1, 2: 2}


MATRICES = [
    "1,2\n3,4\n5,6\n",
    "Contacts\n1 2\n3 4\n5 6\n",
    "V1,V2\n1,2\n3,4\n5,6\n",
    '"","V1","V2"\n"1",1,2\n"2",3,4\n"3",5,6\n',
    ",0,1\n0,1,2\n1,3,4\n2,5,6\n",
    "New York,Zürich\n2,1\n4,3\n6,5\n",
    "75+,5,6\n0-4,1,2\n5-9,3,4\n",
    ",New York,Zürich\n75+,6,5\n0-4,2,1\n5-9,4,3\n",
    "Title;;\nage;New York;Zürich;Total\n75+;6,0;5;11\n0-4;2;1;3\n5-9;4;3;7\nTotal;12;9;21\n",
    '"New York" Zürich\n75+ 6 5\n0-4 2 1\n5-9 4 3\n',
    ",0-4,5-9,75+\nZürich,1,3,5\nNew York,2,4,6\n",
    "t,a,n\nZürich,0-4,1\nZürich,5-9,3\nZürich,75+,5\n"
    "New York,0-4,2\nNew York,5-9,4\nNew York,75+,6\n",
]


@pytest.mark.parametrize("content", MATRICES)
def test_rows_are_a_matrixs_first_index(content):
    assert values(content, [AGE, TOWN]) == dict(enumerate(range(1, 7)))


@pytest.mark.parametrize(
    "content",
    [
        "1,2,3\n4,5,6\n7,8,9\n",
        "1,2,3\n1,2,3\n4,5,6\n7,8,9\n",
        "0,1,2\n1,2,3\n4,5,6\n7,8,9\n",
        "from,3,2,1\n2,6,5,4\n1,3,2,1\n3,9,8,7\n",
        ",3,2,1\n2,6,5,4\n1,3,2,1\n3,9,8,7\n",
        "from,to,n\n"
        + "".join(f"{i % 3 + 1},{i // 3 + 1},{i % 3 * 3 + i // 3 + 1}\n" for i in range(9)),
    ],
)
def test_numbers_as_labels_are_told_from_values(content):
    assert values(content, [PATCH, PATCH]) == dict(enumerate(range(1, 10)))


@pytest.mark.parametrize("spec", [{}, {"default": 0}])
@pytest.mark.parametrize("labels", [3, [0, 1, 2], [1, 2, 5], [0, 5, 10], ["a", "b", "c"]])
@pytest.mark.parametrize(
    "content",
    [
        ",0,1,2\n0,0,2,3\n1,4,5,6\n2,7,8,9\n",
        "0,1,2\n0,2,3\n4,5,6\n7,8,9\n",
        '"","V1","V2","V3"\n"1",0,2,3\n"2",4,5,6\n"3",7,8,9\n',
    ],
)
def test_the_numbering_of_pandas_and_r_goes_by_position(content, labels, spec):
    expected = dict(enumerate([0, *range(2, 10)]))
    assert values(content, [["age", labels]] * 2, **spec) == expected


def test_numbers_are_matched_by_value_unless_that_is_ambiguous():
    assert values("year,n\n2020.0,1\n2021.0,2\n", [], where={"year": 2021}) == {0: 2}
    assert join("a,n\n0.0e+00,1\n5.0e+00,2\n", [], column="a") == ["0", "5"]
    codes = ["code", ["1.1", "1.10"]]
    assert values("code,n\n1.10,5\n1.1,6\n", [codes]) == {0: 6, 1: 5}
    assert "'1.100'" in join("code,n\n1.100,5\n", [codes], status=2, default=0)


@pytest.mark.parametrize(
    ("text", "value"), [("1,23,456", 123456), ("12,34,56,789.5", 123456789.5), ("1,234", 1234)]
)
def test_digits_may_be_grouped_as_in_india(text, value):
    assert values(f'a,n\nx,"{text}"\n', []) == {0: value}


@pytest.mark.parametrize(
    ("label", "encoding"), [("Łódź", "windows-1250"), ("Москва", "windows-1251"), ("東京", "sjis")]
)
def test_an_encoding_is_named_and_never_guessed(label, encoding):
    text = f"town,n\n{label},1\n"
    assert join(text.encode(encoding), [], column="town", encoding=encoding) == [label]
    assert join(text.encode("utf-8-sig"), [], column="town", encoding=encoding) == [label]
    message = join(text.encode(encoding), [], status=2, column="town")
    assert "t.csv:2:1" in message and f"0x{label.encode(encoding)[0]:X}" in message
    assert "'encoding: " in message


# Each of these two was written by the Python library that it is named after.
BOOK = str(ROOT / "tests" / "tables" / "by_xlsxwriter.xlsx")
BOOK_1904 = str(ROOT / "tests" / "tables" / "by_openpyxl.xlsx")


def test_workbooks():
    assert values(None, [AGE], file=BOOK, sheet="Ages & sizes") == {0: 0.25, 1: 1234.5, 2: 7}
    found = series(None, [], file=BOOK, sheet="Cases", time="when")
    assert found == [(0, "day18293", 1), (0, "day18322.5", 2)]
    found = series(None, [TOWN], file=BOOK_1904, time="header", where={"town": TOWN[1]})
    assert found == [(0, "day18293", 1), (0, "day18294", 2), (1, "day18293", 3), (1, "day18294", 4)]


def test_damaged_workbooks_are_refused():
    with zipfile.ZipFile(BOOK) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    for changed in [
        {sheet: parts[sheet][:-40]},
        {sheet: parts[sheet].replace(b'"C5"', b'"ZZZZZ5"')},
        {"xl/sharedStrings.xml": b"<sst/>"},
    ]:
        with zipfile.ZipFile("t.xlsx", "w") as book:
            for name, content in (parts | changed).items():
                book.writestr(name, content)
        assert "damaged" in join(None, [AGE], status=2, file="t.xlsx", sheet="Ages & sizes")
    assert "damaged" in join(Path(BOOK).read_bytes()[:-100], [AGE], status=2)


@pytest.mark.parametrize(
    "content",
    [
        "town,n\nTOTAL,30\nAyr,10\nHull,20\n",
        "town,n\nAyr,10\nUK total,30\nHull,20\n",
        "code,town,rate,n\n1,Ayr,0.1,10\n2,Hull,0.3,20\nTotal,,0.2,30\n",
        "day,town,n\n1,Ayr,1\n1,Hull,0\n1,All,1\n2,All,0\n2,Ayr,0\n2,Hull,0\n",
        "sex,town,n\nf,Ayr,1\nm,Ayr,2\nTotal,Ayr,3\nf,Hull,4\nm,Hull,5\nTotal,Hull,9\n"
        "f,Total,5\nm,Total,7\nTotal,Total,12\n",
    ],
)
def test_a_total_is_left_out_wherever_it_stands(content):
    assert join(content, [], column="town") == ["Ayr", "Hull"]


def test_a_row_that_is_only_named_like_a_total_is_for_the_user_to_settle():
    content = "code,town,n\n1,Ayr,10\n2,Hull,20\n3,Total,31\n"
    message = join(content, [], status=2, column="town")
    assert "t.csv:4:3" in message and "'totals: drop'" in message and "'totals: keep'" in message
    assert join(content, [], column="town", totals="drop") == ["Ayr", "Hull"]
    assert join(content, [], column="town", totals="keep") == ["Ayr", "Hull", "Total"]
    assert values(content, [["town", ["Total", "Ayr", "Hull"]]], value="n") == {0: 31, 1: 10, 2: 20}
    assert values(content, [], value="n", where={"town": "Total"}) == {0: 31}


@pytest.mark.parametrize(
    ("header", "text", "date"),
    [
        ("t", "2020-W53", "2020-12-28"),
        ("epiweek", "2020-EW53", "2020-12-27"),
        ("t", "2026ew01", "2026-01-04"),
        ("t", "2021W01", "2021-01-04"),
        ("t", "2020-w1", "2019-12-30"),
        ("year_week", "2021-02", "2021-01-11"),
        ("Meldewoche", "2021-02", "2021-01-11"),
        ("t", "2021-02", "2021-02-01"),
        ("t", "2021M02", "2021-02-01"),
        ("t", "02/2021", "2021-02-01"),
        ("t", "Feb 2021", "2021-02-01"),
        ("t", "February 2021", "2021-02-01"),
        ("t", "2021-Q3", "2021-07-01"),
        ("Year", "2021", "2021-01-01"),
        ("day", "20210203", "2021-02-03"),
    ],
)
def test_a_period_starts_on_its_first_day(header, text, date):
    day = (datetime.date.fromisoformat(date) - datetime.date(1970, 1, 1)).days
    assert series(f"{header},n\n{text},1\n", [], time=header, unit="day") == [(0, f"day{day}", 1)]


@pytest.mark.parametrize(
    "times", ["2020,2021", "1/1/2020,1/1/2021", "X1.1.2020,X1.1.2021", "Jan 2020,Jan 2021"]
)
def test_times_may_run_across_the_header(times):
    content = f"lat,town,{times},note\n1.5,New York,3,4,x\n2.5,Zürich,1,2,y\n"
    assert series(content, [TOWN], time="header", unit="day") == [
        (0, "day18262", 1),
        (0, "day18628", 2),
        (1, "day18262", 3),
        (1, "day18628", 4),
    ]


def test_a_default_leaves_the_table_sparse():
    large = ["patch", 100000]
    content = "a,b,n\n100000,99999,2\n1,2,3\n5,5,NA\n"
    assert values(content, [large, large], index=["b", "a"], default=0) == {
        100000: 3,
        9999899999: 2,
    }


def test_where_picks_rows_for_values_and_labels():
    content = "town,year,age,n\nZürich,2020,5-9,1\nBern,2020,5-9,?\n"
    content += "Zürich,2021,0-4,2\nZürich,2020,75+,3\n"
    assert values(content, [], where={"town": "Zürich", "year": 2021}) == {0: 2}
    assert values(content, [AGE], where={"town": "Zürich"}, value="n") == {0: 2, 1: 1, 2: 3}
    assert join(content, [], column="age", where={"year": [2020]}) == ["5-9", "75+"]


def test_repeated_rows_are_added_up_on_request():
    content = "town,sex,n\nZürich,f,1\nNew York,f,2\nZürich,m,4\nZürich,x,8\n"
    assert values(content, [TOWN], repeats="sum") == {0: 13, 1: 2}
    gap = content.replace("4", "NA")
    assert "cannot be added up" in join(gap, [TOWN], status=2, repeats="sum", default=0)
    totalled = content + "Zürich,Total,13\nNew York,Total,2\n"
    assert values(totalled, [TOWN], repeats="sum") == {0: 13, 1: 2}


def test_labels_keep_their_text():
    assert join("Sub Pop,n\n02000,1\n01000,2\n02000,3\nTotal,6\n", [], column="subpop") == [
        "02000",
        "01000",
    ]
    assert join("region\nRegion 1\nRegion 2\n", [], column="region") == ["Region 1", "Region 2"]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%m/%d/%y",
        "%d/%m/%y",
        "%d.%m.%Y",
        "%d-%m-%Y",
        "%d %b %Y",
        "%d-%b-%y",
        '"%A, %B %d, %Y"',
        "%Y%m%d",
        "%Y-%m-%dT00:00:00Z",
        "%m/%d/%Y 12:00:00 AM",
    ],
)
def test_date_spellings(spelling):
    dates = [datetime.date(2020, 3, 1), datetime.date(2020, 2, 29)]
    content = "date,n\n" + "".join(f"{date:{spelling}},{date.day}\n" for date in dates)
    assert series(content, [], time="date") == [(0, "day18321", 29), (0, "day18322", 1)]


def test_serial_numbers_are_dates_only_under_that_header():
    assert series("Date,n\n43891,1\n", [], time="date") == [(0, "day18322", 1)]
    assert series("t,n\n43891,1\n", [], time="t") == [(0, "43891", 1)]


@pytest.mark.parametrize(
    "content",
    [
        "t,where,n\n7,New York,4\n0.5,Zürich,1\n0.5,New York,3\n7,Zürich,2\n",
        "t;New York;Zürich\n7;4;2\n0,5;3;1\n",
        "New York,t,Zürich\n4,7,2\n3,0.5,1\n",
    ],
)
def test_series_are_long_or_wide(content):
    assert series(content, [TOWN], time="t") == [
        (0, "0.5", 1),
        (0, "7", 2),
        (1, "0.5", 3),
        (1, "7", 4),
    ]


DATED = {"time": "t", "unit": "day"}
MISTAKES = {
    "one bad date": ("date,n\n20200231,1\n20200301,1\n", [], {"time": "date"}, "'20200231'"),
    "one bad serial": ("date,n\n43891,1\n4389,1\n", [], {"time": "date"}, "t.csv:3:1"),
    "one bad year": ("year,n\n2020,1\n221,1\n", [], DATED | {"time": "year"}, "'221'"),
    "year or day": ("t,n\n2020,1\n2021,1\n", [], DATED, "a year, or a time since"),
    "other unit": ("week,n\n1,1\n2,1\n", [], DATED | {"time": "week"}, "counts weeks"),
    "whose weeks": ("epiweek,n\n2026-01,1\n", [], DATED | {"time": "epiweek"}, "ISO", "MMWR"),
    "no such week": ("t,n\n2021-W52,1\n2021-W53,1\n", [], DATED, "ISO week", "'2021-W53'"),
    "two kinds of week": ("t,n\n2021-EW01,1\n2021-W02,1\n", [], DATED, "MMWR", "'2021-W02'"),
    "no such month": ("t,n\n2021-12,1\n2021-13,1\n", [], DATED, "month", "'2021-13'"),
    "month or season": ("t,n\n2010-11,1\n2011-12,1\n", [], DATED, "a month, or a season"),
    "month or decimal": ("t,n\n1.2021,1\n2.2021,1\n", [], DATED, "a month, or a decimal"),
    "note or label": (CLEAN + "Isle of Wight\n", [], {"column": "age_group"}, "may be a note"),
    "bad date across": ("2/28/21,2/29/21\n1,2\n", [], {"time": "header"}, "'2/29/21'"),
    "no times across": (CLEAN, [AGE], {"time": "header"}, "has no times"),
    "two stray quotes": (
        'a,n,note\n0-4,1,"x\n5-9,2,y\n75+,3,z"\n',
        [AGE],
        {"default": 0},
        "t.csv:2:7",
        "hides rows",
    ),
    "commented row": (CLEAN.replace("0-4", "# 0-4"), [AGE], {"default": 0}, "is data"),
    "bad first row": ("0-4,x\n5-9,1\n", [AGE], {"default": 0}, "expected a finite number"),
    "matrix or list": ("1,2,5\n2,3,6\n3,1,7\n", [PATCH] * 2, {"default": 0}, "may be a matrix"),
    "counted from 0": ("p,n\n0,5\n1,6\n2,7\n", [PATCH], {"default": 0}, "counts from 0"),
    "too large a matrix": (
        ",0,1,2,3\n0,1,2,3,4\n1,1,2,3,4\n2,1,2,3,4\n",
        [PATCH] * 2,
        {"default": 0},
        "'0'",
    ),
    "bad grouping": ('a,n\nx,"1,23,45"\ny,1\n', [], {}, "'1,23,45'"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], [AGE], {"default": 0}, "cut short"),
    "unknown encoding": (CLEAN, [AGE], {"encoding": "klingon"}, "'klingon' is not known"),
    "sheet of text": (CLEAN, [AGE], {"sheet": "a"}, "has no sheets"),
    "which sheet": (None, [AGE], {"file": BOOK}, "'Ages & sizes', 'Cases'", "'sheet'"),
    "no such sheet": (None, [AGE], {"file": BOOK, "sheet": "x"}, "no sheet 'x'", "'Cases'"),
    "formula": (
        None,
        [],
        {"file": BOOK_1904, "time": "header", "where": {"town": "Bern"}},
        "xlsx:4:",
        "without its result",
    ),
    "label": (CLEAN.replace("75+", "75"), [AGE], {}, "t.csv:4:1", "'75' in 't.csv'", "'75+'"),
    "all labels": ("a,n\nx,1\ny,2\nz,3\n", [AGE], {}, "t.csv:2:1", "'x'", "'0-4' to '75+'"),
    "column label": (",Zürich,NY\n0-4,1,2\n", [AGE, TOWN], {}, "t.csv:1:9", "'NY'", "'town'"),
    "R's headers": ("X0.4,X5.9,X75.\n1,2,3\n", [AGE], {}, "'X0.4'", "did you mean '0-4'"),
    "accent": ("t,n\nZu\u0308rich,1\nNew York,2\n", [TOWN], {}, "separate characters"),
    "lost zero": ("state,n\n1000,1\n2000,2\n", [FIPS], {}, "'1000'", "'01000'", "Spreadsheets"),
    "lost zeros": ("code,n\n1000,1\n2000,2\n", [FIPS], {}, "'1000'", "'01000'", "Spreadsheets"),
    "became a date": (CLEAN.replace("5-9", "09-May"), [AGE], {}, "'5-9'", "Spreadsheets"),
    "missing row": (CLEAN.replace("0-4,0.25\n", ""), [AGE], {}, "'t.csv'", "age '0-4'", "default"),
    "cut short": (CLEAN.replace(",7", ""), [AGE], {}, "t.csv:4:1", "age '75+' is missing"),
    "repeated row": (CLEAN + "5-9,1\n", [AGE], {"default": 0}, "t.csv:5:5", "age '5-9'", "line 2"),
    "not a number": (CLEAN.replace("0.25", "ca. 3"), [AGE], {}, "t.csv:3:5", "'ca. 3'"),
    "first not a number": ("1,x\n3,4\n5,6\n", [AGE, TOWN], {}, "t.csv:1:3", "'x'"),
    "overflow": (CLEAN.replace("0.25", "1e999"), [AGE], {}, "t.csv:3:5", "finite"),
    "bare comma": (CLEAN.replace("0.25", "0,25"), [AGE], {}, "t.csv:3:7", "3 cells", "quotes"),
    "bare commas": ("a,n\n0-4,1,5\n5-9,2,5\n75+,3,5\n", [AGE], {}, "t.csv:2:7", "3 cells"),
    "ambiguous mark": (
        "a;n\n0-4;1.234\n5-9;2\n75+;3\n",
        [AGE],
        {},
        "t.csv:2:5",
        "'1.234' is ambiguous",
    ),
    "mixed marks": ("a;n\n0-4;1.5\n5-9;2,5\n75+;3\n", [AGE], {}, "'2,5'", "'1.5' on line 2"),
    "two values": ("a,x,y\n0-4,1,2\n5-9,1,2\n75+,1,2\n", [AGE], {}, "'x' and 'y'", "'value'"),
    "which way": (
        "dest,ori,n\n01000,02000,1\n",
        [FIPS, FIPS],
        {"default": 0},
        "'dest' and 'ori'",
        "'index'",
    ),
    "too few rows": ("1,2\n3,4\n", [AGE, TOWN], {}, "2 rows", "'age' has 3"),
    "too many columns": ("1,2,3\n3,4,5\n5,6,7\n", [AGE, TOWN], {}, "3 columns", "'town' has 2"),
    "no column": (CLEAN, [AGE], {"value": "peeple"}, "request:1", "did you mean 'people'"),
    "same header": ("a,n,n\n0-4,1,2\n", [AGE], {"value": "n"}, "two columns are called 'n'"),
    "index": (CLEAN, [AGE], {"index": ["a", "b"]}, "one column for each dimension"),
    "where": (CLEAN, [], {"where": {"age_group": "0-5"}}, "no row", "did you mean '0-4'"),
    "quote": (CLEAN.replace("0-4", '"0-4'), [AGE], {}, "t.csv:3:1", "not closed"),
    "empty": ("\n", [AGE], {}, "'t.csv' is empty"),
    "header only": ("a,n\n", [AGE], {}, "no rows"),
    "absent": (None, [AGE], {}, "request:1", "cannot read 't.csv'"),
    "ambiguous date": (
        "t,n\n01/02/2020,1\n",
        [],
        {"time": "t"},
        "t.csv:2:1",
        "2020-02-01 or 2020-01-02",
    ),
    "mixed dates": (
        "t,n\n13/02/2020,1\n02/14/2020,1\n",
        [],
        {"time": "t"},
        "t.csv:3:1",
        "same order",
    ),
    "no such day": ("t,n\n2021-02-29,1\n", [], {"time": "t"}, "valid date", "'2021-02-29'"),
    "repeated time": ("t,n\n1,1\n1.0,2\n", [], {"time": "t"}, "t.csv:3:5", "at this time"),
    "gap in a series": (
        "t,n\n1,1\n2,NA\n",
        [],
        {"time": "t", "default": 0},
        "t.csv:3:3",
        "missing",
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistakes_are_named(name):
    content, axes, spec, *phrases = MISTAKES[name]
    message = join(content, axes, status=2, **spec)
    assert all(phrase in message for phrase in phrases), message


def test_arrays_are_joined_by_label_or_position():
    array = {"axes": [["a", 3], ["b", ["New York", "Zürich"]]], "values": [2, 1, 4, 3, 6, 5]}
    assert values(None, [AGE, TOWN], array=array) == dict(enumerate(range(1, 7)))
    timed = series(None, [TOWN], array=array | {"times": [0, 2, 1]})
    assert timed == [(0, "0", 1), (0, "1", 5), (0, "2", 3), (1, "0", 2), (1, "1", 6), (1, "2", 4)]
    assert "2 dimensions, not the 1" in join(None, [AGE], status=2, array=array)
    assert "3 values along 'town'" in join(None, [TOWN, TOWN], status=2, array=array)
    assert "'New York' in the array" in join(None, [AGE, FIPS], status=2, array=array)


def read_reference(name):
    with open(REFERENCE_DATA / name, encoding="utf-8") as file:
        return str(REFERENCE_DATA / name), list(csv.reader(file))


@needs_reference_data
def test_the_uk_contact_matrices_read_as_they_are():
    for setting in ["all", "home", "work", "school", "others"]:
        path, (header, *rows) = read_reference(f"contacts/uk_contacts_{setting}.csv")
        expected = [float(cell) for row in rows for cell in row[1:]]
        assert values(None, [["age", header[1:]]] * 2, file=path) == dict(enumerate(expected))


@needs_reference_data
def test_the_us_states_read_as_they_are():
    path, (_, *rows) = read_reference("mobility/geodata_2019_statelevel.csv")
    states = join(None, [], file=path, column="subpop")
    assert states == [row[1] for row in rows]
    assert sum(values(None, [["state", states]], file=path).values()) == 324_697_795
    path, (_, *rows) = read_reference("mobility/mobility_2011-2015_statelevel.csv")
    flows = {states.index(a) * 51 + states.index(b): float(amount) for a, b, amount in rows}
    assert values(None, [["state", states]] * 2, file=path, default=0) == flows


@needs_reference_data
def test_the_outbreaks_read_as_they_are():
    for name, time, value in [("bsflu_devries", "date", "in_bed"), ("eyam_1666", "time", "S")]:
        path, (_, *rows) = read_reference(f"outbreaks/{name}.csv")
        found = series(None, [], file=path, time=time, value=value)
        assert [point[2] for point in found] == [float(row[1]) for row in rows]
