"""Tables as people save them."""

import hashlib

import numpy as np
import polars as pl
import pytest
from readers import one_exam
from readers.one_exam import as_csv, make_class, scores_of

from sidelong import SidelongError, read
from sidelong.readers import limits, read_table
from sidelong.readers.tables import delimited

STUDENTS = make_class(14, 9)
ROWS = [[*row, "Zoë, é" if n else "Name"] for n, row in enumerate(one_exam.key_row(STUDENTS).rows)]
TEXT = as_csv(ROWS)
WIDTH = len(ROWS[0])

SAVED = {
    "semicolons": as_csv(ROWS, ";"),
    "tabs": as_csv(ROWS, "\t"),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": as_csv(ROWS, "\t").encode("utf-16"),
    "windows-1252": TEXT.encode("cp1252"),
    "crlf": TEXT.replace("\n", "\r\n") + "\x1a",
    "cr": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "quoted": as_csv(ROWS, quoting=1),
    "quoted and spaced": as_csv(ROWS, quoting=1).replace('","', '", "'),
    "sep line": "sep=;\n" + as_csv(ROWS, ";"),
    "titles": "Biology, midterm\n\nExported,2026-01-02\n" + TEXT,
    "padded titles": as_csv([["Biology"] + [""] * (WIDTH - 1), [""] * WIDTH, *ROWS]),
    "empty rows": as_csv([*ROWS[:4], [], [" "], [""] * WIDTH, *ROWS[4:], [], []]),
    "empty columns": as_csv([["", *row[:5], "", *row[5:], ""] for row in ROWS]),
    "trailing separator": as_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "spaces": as_csv([[f" {cell}\u00a0" for cell in row] for row in ROWS]),
    "case": as_csv(
        [[c.swapcase() if n % 2 else c for c in r[:-1]] + r[-1:] for n, r in enumerate(ROWS)]
    ),
    "totals": as_csv([*ROWS, ["Average", *["0.5"] * (WIDTH - 1)]]),
    "footer": TEXT + "Printed on Monday\n",
    "line break in a cell": as_csv(
        [[*row, "a\nb" if n else "notes"] for n, row in enumerate(ROWS)]
    ),
}


@pytest.fixture(params=["one block", "many blocks through Polars"])
def blocks(request, monkeypatch):
    if request.param != "one block":
        monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
        monkeypatch.setattr(delimited, "_HEAD_BYTES", 60)


@pytest.mark.parametrize("how", SAVED)
def test_text_files(how, save, blocks):
    exam = read(save(SAVED[how]))
    assert scores_of(exam) == STUDENTS.scores
    assert exam.n_items == 9
    assert set(exam.attributes["name"]) == {"Zoë, é"}


def write_workbook(path, sheets):
    if path.suffix == ".ods":
        import pandas as pd

        with pd.ExcelWriter(path, engine="odf") as book:
            for title, rows in sheets.items():
                pd.DataFrame(map(pd.Series, rows)).to_excel(
                    book, sheet_name=title, header=False, index=False
                )
        return path
    if path.suffix == ".xls":
        book = pytest.importorskip("xlwt").Workbook()
        add, close = book.add_sheet, lambda: book.save(str(path))
    else:
        book = pytest.importorskip("xlsxwriter").Workbook(path)
        add, close = book.add_worksheet, book.close
    for title, rows in sheets.items():
        sheet = add(title)
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                sheet.write(r, c, cell)
    close()
    return path


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_workbooks_with_numbers_titles_and_a_key_sheet(suffix, tmp_path):
    header, *rows = one_exam.digits(STUDENTS).rows
    sheets = {
        "Read me": [["Marks are on the next sheet"]],
        "Marks": [["Midterm"], [""], header, *([int(row[0]), *row[1:]] for row in rows)],
        "Key": [["item", "key"], *([n + 1, k] for n, k in enumerate(STUDENTS.key))],
    }
    path = write_workbook(tmp_path / f"exam{suffix}", sheets)
    assert scores_of(read(path)) == {str(int(p)): s for p, s in STUDENTS.scores.items()}
    with pytest.raises(SidelongError, match="no sheet 'Other'"):
        read(path, sheet="Other")


def test_parquet_and_checksums(tmp_path, save):
    path = tmp_path / "exam.parquet"
    pl.read_csv(as_csv(one_exam.wide(STUDENTS).rows).encode(), infer_schema=False).write_parquet(
        path
    )
    key = save("\n".join(STUDENTS.key), "key.txt")
    exam = read(path, key)
    assert scores_of(exam) == STUDENTS.scores
    assert [(s.role, s.sha256) for s in exam.sources] == [
        (role, hashlib.sha256(file.read_bytes()).hexdigest())
        for role, file in (("responses", path), ("key", key))
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",".join(ROWS[9][:-3]), "row 12: it has 9 cells where the header has 12"),
        (",".join([*ROWS[9][:-1], "A", "B"]), "row 12: it has 13 cells"),
        (",".join(ROWS[9][:-1]) + ',"open', "row 12: a quotation mark"),
        (as_csv([ROWS[3]]).strip(), r"row 12: the id '\d+' is repeated from row 6"),
        (as_csv([["1.23457E+11", *ROWS[9][1:]]]).strip(), "row 12: a spreadsheet has rounded"),
    ],
)
def test_bad_rows_are_named(row, message, save, blocks):
    with pytest.raises(SidelongError, match=message):
        read(save("Title\n\n" + as_csv(ROWS[:9]) + row + "\n" + as_csv(ROWS[10:])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"id,Q1,Q2\n", "no people"),
        (b"%PDF-1.7 ...", "not a table"),
        (b"<html><table>", "HTML"),
        (b"PK\x03\x04 broken", "cannot be opened as a workbook"),
        (b"PAR1 broken", "damaged Parquet"),
        (b"id,Q1,Q1\n1,A,B\n", "2 columns named 'Q1'"),
    ],
)
def test_unusable_files(content, message, save):
    with pytest.raises(SidelongError, match=message):
        read(save(content))


def test_missing_files(tmp_path, save):
    with pytest.raises(SidelongError, match="no file"):
        read(tmp_path / "nothing.csv")
    with pytest.raises(SidelongError, match="is a folder"):
        read(tmp_path)
    with pytest.raises(SidelongError, match=r"no file kee\.csv"):
        read(save(TEXT), key="kee.csv")


@pytest.mark.parametrize(
    ("limit", "value", "word"),
    [
        ("FILE_BYTES", 99, "bytes"),
        ("PEOPLE", 5, "people"),
        ("ITEMS", 8, "items"),
        ("COLUMNS", 9, "columns"),
    ],
)
def test_limits(limit, value, word, save, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(SidelongError, match=f"{word}, and the limit is {value}"):
        read(save(TEXT))


def test_too_many_options(save):
    path = save([["id", "Q1", "Q2"], *([n, f"text {n}", "A"] for n in range(200))])
    with pytest.raises(SidelongError, match="limit is 127 options"):
        read(path, {"Q1": "text 1", "Q2": "A"})


def test_side_table_finds_its_header_and_rows(save):
    table = read_table(
        save("Report\nExported;today\n\nITEM ;Slope\nq1;1,5\n\nq2;x\n"), wanted=["item"]
    )
    assert table.text("item").to_list() == ["q1", "q2"]
    assert table.find("a", "slope") == 1
    with pytest.raises(SidelongError, match="row 7: the column 'Slope' holds 'x'"):
        table.numbers("slope")
    with pytest.raises(SidelongError, match="no column 'b'"):
        table.require("b")


def test_bare_list_below_a_title(save):
    table = read_table(save("Leaked items\n\nq1\nq2\n"), wanted=["item"], headerless=True)
    assert (table.header, table.text(0).to_list()) == (("",), ["q1", "q2"])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "-0,25", "1.234,5"], [1.5, -0.25, 1234.5]),
        (["1,234.5", "2", "1e-3"], [1234.5, 2, 0.001]),
        (["1\u00a0234,5", "\u22122"], [1234.5, -2]),
        (["1.234", "0.5", "1,5"], [1.234, 0.5, 1.5]),
        (["1", "NA", ""], [1, np.nan, np.nan]),
    ],
)
def test_numbers(cells, numbers):
    table = read_table({"n": range(len(cells)), "x": cells})
    np.testing.assert_array_equal(table.numbers("x", blanks=True), numbers)


@pytest.mark.parametrize("cell", ["1,234", "inf", "", "3 kg"])
def test_doubtful_numbers_are_refused(cell):
    with pytest.raises(SidelongError, match="row 2"):
        read_table({"n": [1, 2], "x": ["7", cell]}).numbers("x")
