"""Reading a table of data as people save it."""

import io

import pytest
import xlsxwriter

from grading.lessons import read_table

COLUMNS = {"área": [1250.5, 0.75, None], "bairro": ["São José", None, "Centro, sul"], "Preço": [1234.0, -5.0, 7.0]}
PLAIN = 'área,bairro,Preço\n1250.5,São José,1234\n0.75,,-5\n,"Centro, sul",7\n'
BRAZILIAN = "área;bairro;Preço\r\n1.250,5;São José;1.234\r\n0,75;NA;−5\r\n?;Centro, sul;R$ 7\r\n"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        PLAIN.replace("-5", "(5)").replace("1234", "１２３４").encode(),
        PLAIN.replace("-5", "5-").encode(),
        PLAIN.encode("utf-8-sig"),
        BRAZILIAN.replace("−", "-").encode("cp1252"),
        BRAZILIAN.replace(";", "\t").encode("utf-16"),
        f"sep=;\nImóveis, 2024;;\n;;\n{BRAZILIAN}\n;;\nTotal;;1.236\nFonte: cartório".encode(),
        ',área,bairro,Preço,\n0,1250.5,São José,1234,\n1,0.75,,-5,\n2,,"Centro, sul",7,\n'.encode(),
    ],
)
@pytest.mark.parametrize("target", ["", "PREÇO "])
def test_every_way_of_saving_gives_the_same_table(data, target):
    table = read_table(data, target)
    assert table.columns == COLUMNS
    assert table.column_named("PREÇO ") == "Preço"


def test_numbers_beside_a_repeated_category_are_text():
    table = read_table(("children,y\n" + "0,1\n1,0\n" * 20 + "3+,1\n3+,0\n").encode())
    assert {*table.columns["children"]} == {"0", "1", "3+"}


def test_a_workbook_is_read_from_the_sheet_that_has_the_target():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        notes = book.add_worksheet()
        for line in range(9):
            notes.write_row(line, 0, [f"note {line}", "about the data"])
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Imóveis")
        for index, (name, values) in enumerate(COLUMNS.items(), 1):
            sheet.write_column(2, index, [name, *values])
    assert read_table(file.getvalue(), "preço").columns == COLUMNS


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a;b\n1.234;1\n2.500;0\n", "line 2: “1.234”, in a, may have decimals or thousands"),
        ("a,b\n" + "1,0\n" * 20 + "1O,1\n", "line 22: “1O” is among the numbers of a"),
        ("a,b\n1,0\n2,1\n1,5,1\n", "line 4 has more cells"),
        ("a,a,b\n1,2,0\n", "two columns are called a"),
        ('a,b\n1,0\n2,1\n"2,1\n3,0\n4,1\n', "line 4: a quotation mark"),
        ("", "cannot be read"),
        ("PK\x03\x04 damaged", "cannot be read"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_reason(text, said):
    with pytest.raises(ValueError, match=said) as raised:
        read_table(text.encode(), "b")
    assert raised.value.args[0].portuguese != raised.value.args[0]
