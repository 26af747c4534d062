"""Build notebooks as Jupyter saves them."""

import json

DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # a PNG


def prose(text, **fields):
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True), **fields}


def code(source, *outputs):
    return {"cell_type": "code", "execution_count": 1, "metadata": {}, "source": source, "outputs": list(outputs)}


def shown(data):
    return {"output_type": "display_data", "metadata": {}, "data": data}


def printed(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


def notebook(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1).encode()


HOSTILE_HTML = (
    '<script>window.ran = 1</script><img src="/logout" onerror="window.ran = 1"><img src="//example.invalid/a.png">'
    '<a href="javascript:window.ran = 1">a</a><iframe src="/"></iframe><link rel="stylesheet" href="/a.css">'
    '<meta http-equiv="refresh" content="0; url=/"><style>main { display: none }</style><video src="/a.mp4"></video>'
    '</div></section></form><form id="mark"><input name="criteria" form="mark" checked><button id="save">b</button>'
    '<p class="position-fixed notice" style="top: 0" aria-keyshortcuts="1" data-refresh="1">c</p>'
    '<math><mtext><table><mglyph><style><img src="/a" onerror="window.ran = 1"></style></mglyph></table></mtext></math>'
    '<svg onload="window.ran = 1"></svg><img src="data:text/html,d"><table background="/a"><tr><td>e</td></tr></table>'
)
HOSTILE_SVG = (
    '<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9" width="9" onload="window.ran = 1">'
    '<script>window.ran = 1</script><image href="http://example.invalid/a.png"/><use xlink:href="/a.svg#b"/>'
    '<a href="/"><path d="M 0 0 L 9 9" style="stroke: red" fill="url(//example.invalid/a)"/></a>'
    "<foreignObject><iframe src='/'></iframe></foreignObject></svg>"
)
HOSTILE_CELLS = (
    prose(HOSTILE_HTML),
    prose(
        "[f](javascript:window.ran=1) ![g](/logout) <http://example.invalid>\n\n$$\\begin{align}x\\label{save}\\end{align}$$"
    ),
    {"cell_type": "raw", "metadata": {"format": "text/html"}, "source": HOSTILE_HTML},
    code(
        "pass",
        printed(HOSTILE_HTML),
        shown({"text/html": HOSTILE_HTML}),
        shown({"text/markdown": HOSTILE_HTML}),
        shown({"image/svg+xml": HOSTILE_SVG}),
        shown({"application/javascript": "window.ran = 1", "text/plain": "<IPython.core.display.Javascript object>"}),
    ),
)
