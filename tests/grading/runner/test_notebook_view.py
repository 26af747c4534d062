import base64
import io
import zipfile

import pytest
from bs4 import BeautifulSoup
from lxml import etree

from grading.runner import NotebookView, is_script
from grading.runner.uploads import notebook_view
from tests.support.notebooks import DOT, HOSTILE_CELLS, code, notebook, printed, prose, shown

PNG = f"data:image/png;base64,{DOT}"
TABLE = '<table border="1" class="dataframe"><thead><tr style="text-align: right;"><th>C</th></tr></thead></table>'


def blocks(*cells, edit=str):
    return NotebookView(edit).read("a.ipynb", notebook(*cells)).blocks


def html_of(text, **fields):
    return BeautifulSoup(blocks(prose(text, **fields))[0].content, "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        "A margem é $2/\\|w\\|$.",
        "A margem é $ 2/\\|w\\| $.",
        "$$\nw = \\sum_i \\alpha_i y_i x_i\n$$",
        "Logo\n\\begin{align*}\nw &= a_1 \\\\\nb &= a_2\n\\end{align*}\ne assim",
        "$$\n\\begin{equation} w_1 \\end{equation}\n$$",
        "\\begin{eqnarray} w &=& 1 \\end{eqnarray}",
        "<center>\n\n$w$\n\n</center>",
    ],
)
def test_formulas_are_typeset_as_in_jupyter(text):
    html = html_of(text)
    assert len(html.select("math")) == 1 and "w" in html.math.text
    assert not {"$", "\\"} & set(html.text)


def test_prose_keeps_its_headings_tags_prices_and_the_addresses_of_its_links():
    html = html_of("# SVM\n## Dados\nDe R$ 5 a R$ 9,<br><b>ver</b> [o livro](https://example.org/livro).")
    assert [heading.name for heading in html.select("h3, h4")] == ["h3", "h4"]
    assert html.p.text == "De R$ 5 a R$ 9,ver o livro (https://example.org/livro)." and html.b and html.br


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("![a](attachment:image.png)", "image.png"),
        ("![a](attachment:0b1c-2d.3e.png)", "0b1c-2d.3e.png"),
        ("![a](attachment:Captura%20de%20tela%20(2).png)", "Captura de tela (2).png"),
        ("![a](<attachment:minha foto.png>)", "minha foto.png"),
        ('<img src="attachment:image.png" width="300">', "image.png"),
        (f"![a]({PNG})", ""),
        (f"![a][1]\n\n[1]: {PNG}", ""),
    ],
)
def test_a_pasted_picture_is_shown(text, name):
    assert html_of(text, attachments={name: {"image/png": DOT}}).img["src"] == PNG


def test_each_output_is_shown_in_its_richest_safe_form():
    error = {"output_type": "error", "ename": "E", "evalue": "v", "traceback": ["\x1b[0;31mKeyError\x1b[0m", "'C'"]}
    colab_table = f'<div class="colab-df-container">{TABLE}<button><svg></svg></button><script>1</script></div>'
    found = blocks(
        code(
            ["fit()\r\n", "plot()"],
            printed(["passo ", "1\r\n", " 10%\r"]),
            printed("100%\n"),
            shown({"image/png": f"{DOT[:40]}\n{DOT[40:]}\n", "text/plain": ["<Figure size 640x480 with 1 Axes>"]}),
            shown({"text/html": [colab_table], "text/plain": "C", "application/vnd.google.colaboratory+json": {}}),
            shown({"text/html": '<div class="sk-container"><table></table>SVC</div>', "text/plain": "SVC(C=1)"}),
            shown({"text/html": "<b>Pronto</b>", "text/plain": "<IPython.core.display.HTML object>"}),
            shown({"application/vnd.plotly.v1+json": {"data": []}, "text/html": "<div><script>1</script></div>"}),
            error,
        )
    )
    assert found == [
        ("code", "fit()\nplot()"),
        ("text", "passo 1\n100%"),
        ("image", PNG),
        ("html", "<div><table><thead><tr><th>C</th></tr></thead></table></div>"),
        ("text", "SVC(C=1)"),
        ("html", "<b>Pronto</b>"),
        ("interactive", ""),
        ("error", "KeyError\n'C'"),
    ]


def test_nothing_is_left_that_runs_fetches_or_poses_as_the_page():
    found = blocks(*HOSTILE_CELLS)
    assert [block.kind for block in found] == "prose prose text code text html html image interactive".split()  # noqa: SIM905
    html = BeautifulSoup("".join(text for kind, text in found if kind in ("prose", "html")), "html.parser")
    maths = {tag.name for tag in html.select("math *")}
    assert {tag.name for tag in html()} - maths <= {"p", "img", "div", "math", "table", "tbody", "tr", "td", "small"}
    names = {name for tag in html() for name in tag.attrs}
    assert names <= {"alt", "class", "tabindex", "display", "displaystyle", "scriptlevel", "data-layout"}
    assert {name for tag in html.select("[class]") for name in tag["class"]} == {"scroll-x"}
    svg = etree.fromstring(base64.b64decode(found[-2].content.partition(",")[2]))
    assert {(etree.QName(node).localname, *node.attrib) for node in svg.iter()} == {
        ("svg", "viewBox", "width"),
        ("image",),
        ("use",),
        ("path", "d", "style"),
    }


@pytest.mark.parametrize("junk", [None, 7, "x", [None, 7, {}], {"a": [1]}, "\ud800\0"])
def test_a_part_of_the_wrong_type_spoils_no_other(junk):
    fields = ("text", "data", "traceback", "ename")
    outputs = [{"output_type": kind} | dict.fromkeys(fields, junk) for kind in ("stream", "display_data", "error")]
    outputs += [junk, shown(dict.fromkeys(("image/png", "image/svg+xml", "text/html", "text/plain"), junk))]
    pictured = prose("![a](attachment:a.png)", attachments={"a.png": junk})
    found = blocks(code("a", *outputs), code("b") | {"outputs": junk}, pictured, prose("c", attachments=junk))
    assert found[-1] == ("prose", "<p>c</p>\n") and "".join(text for _kind, text in found).encode()


def test_the_edit_reaches_every_text_and_no_picture():
    cells = (prose(f"Ana ![a]({PNG})"), code("# Ana", printed("Ana"), shown({"text/html": "<b>Ana</b>"})))
    found = blocks(*cells, edit=lambda text: text.replace("Ana", "X").replace("AAAA", ""))
    assert [block.content.count("X") for block in found] == [1, 1, 1, 1] and PNG in found[0].content


def test_what_is_too_long_is_cut_and_said_to_be(monkeypatch):
    log = blocks(code("a", printed("início\n" + "passo\n" * 9000 + "fim")))[1].content
    assert log.startswith("início") and log.endswith("fim") and len(log) < 11_000
    monkeypatch.setattr(notebook_view, "MAX_IMAGE_CHARACTERS", 3 * len(DOT))
    repeated = prose("![a](attachment:a.png)" * 5, attachments={"a.png": {"image/png": DOT}})
    view = NotebookView().read("a.ipynb", notebook(repeated))
    assert view.is_cut and view.blocks[0].content.count(PNG) == 3
    view = NotebookView().read("a.ipynb", notebook(*[code("a" * 90_000)] * 9))
    assert view.is_cut and len(view.blocks) == 5


def test_a_zip_shows_its_notebooks_by_name():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("svm/a.ipynb", notebook(code("a")))
        archive.writestr("svm/.ipynb_checkpoints/a.ipynb", notebook(code("old")))
        archive.writestr("svm/b.py", "b")
    assert NotebookView().read("svm.zip", file.getvalue()).blocks == [("name", "svm/a.ipynb"), ("code", "a")]
    assert is_script("a.ipynb", b"a = 1") and not is_script("a.txt", notebook()) and not is_script("", file.getvalue())
