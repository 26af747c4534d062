"""Render Markdown with LaTeX mathematics as HTML that is safe under a strict CSP, or as plain text.

The parser is imported on first use: `margem grade` needs none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from grading.text.languages import Text, with_decimal_mark
from grading.text.maths import BadMaths, to_mathml, to_plain_text
from grading.text.translation import _

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

# No formula may hold its own opening mark, so an unclosed one is given up at the next and the search stays linear.
DISPLAY = re.compile(r"\$\$((?>(?:[^\\$]|\\.)+))\$\$|\\\[((?>(?:[^\\]|\\[^\[\]])+))\\\]", re.DOTALL)
# A dollar sign that is money, and so opens no formula.
MONEY = "|".join(
    (
        r"(?<=\w)\$\d",  # R$5
        r"(?:(?<=[A-Z\d])|(?<=\br)|(?<=\bus|\bC[rz]))\$(?![\^\\{]|_[\w\\{]|[a-z]\$)",  # R$, US$ and 5$, but not R$^2$
        r"\$(?:\)(?!\$)|[,.;:?!]\s|/[^\W\d]|\*\*)",  # (in $), $/kg and **$**
        r"(?<=\[)\$\](?!\w)|(?<=[\"“])\$[\"”]",  # [$] and "$"
        r"\$\d[\d.,]*+[ (]++[^\W\d]{2}[^$\\^_=]{0,200}?\b(?:R|US)\$",  # $5 or 25 R$
    )
)
# A dollar sign does not close a formula after a space or before a digit, as in "$5 or $6".
INLINE = re.compile(
    rf"(?!{MONEY})\$(?!\s)((?>(?:[^\\$]|\\.)+))(?<!\s)(?<!\s\()\$(?!\d)|\\\(((?>(?:[^\\]|\\[^()])+))\\\)", re.DOTALL
)
# An escaped backslash or dollar sign is matched too, with no group, so that no formula is taken to start inside it.
FORMULA = re.compile(rf"\\[\\$]|{DISPLAY.pattern}|{INLINE.pattern}", re.DOTALL)
STRAY_LATEX = re.compile(r"\\[(\[]|\\[a-zA-Z]{2,}|\$\$")
PUNCTUATED = re.compile(r"([(“]?)<math>.*?</math>([.,:;?!)”]*)", re.DOTALL)
ALIGNMENT = {"text-align:left": "text-start", "text-align:center": "text-center", "text-align:right": "text-end"}
PLACEHOLDER = re.compile(r"\[\[(\w+)\]\]")
# Loading a lesson rewrites each image's address as this scheme and a digest. The application turns that into a URL.
IMAGE_SCHEME = "margem-image:"
IMAGE_NAME = r"[0-9a-f]{64}\.[a-z]{3,4}"
SCROLLABLE = 'class="scroll-x" tabindex="0"'


class ImageLink(NamedTuple):
    line: int
    address: str
    alternative: str


@lru_cache(maxsize=2048)
def render_markdown(text: str) -> str:
    """Return paragraphs, lists, tables and code as HTML. A formula that cannot be read is shown as its source."""
    return attach_punctuation(_parser().render(text))


@lru_cache(maxsize=4096)
def render_inline(text: str) -> str:
    """Return HTML that fits inside a label or a heading."""
    return attach_punctuation(_parser().renderInline(text))


def render_with_latex(text: str) -> str:
    r"""Return HTML whose formulas stay LaTeX, in \( \) and \[ \], for a system that typesets them itself."""
    return str(_parser().render(text, {"keep_latex": True}))


@lru_cache(maxsize=2048)
def plain_text(text: str, *, inline: bool = False) -> str:
    """Return the words without markup, a line for each paragraph, with formulas as one would type them.

    With `inline` it is read as `render_inline` reads it, so "9. Kernels" starts no list.
    """
    blocks = _parser().parseInline(text) if inline else _parser().parse(text)
    lines = ("".join(map(_token_text, block.children or [block])).strip() for block in blocks)
    return "\n".join(filter(None, lines))


@lru_cache(maxsize=4096)
def render_formulas(text: str) -> str:
    """Return HTML for a line that is not Markdown, such as an answer to match: only its formulas are typeset."""
    return "".join(_typeset(piece) if is_formula else escape(piece) for piece, is_formula in split_formulas(text))


@lru_cache(maxsize=4096)
def plain_formulas(text: str) -> str:
    """Return a line that is not Markdown with its formulas as one would type them."""
    return "".join(to_plain_text(piece) if is_formula else piece for piece, is_formula in split_formulas(text))


def split_formulas(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the pieces of a line, each with whether it is a formula's LaTeX."""
    start = 0
    for found in FORMULA.finditer(text):
        if found.lastindex:
            yield text[start : found.start()], False
            yield found[found.lastindex], True
            start = found.end()
    yield text[start:], False


def maths_problems(text: str) -> Iterator[tuple[int, str]]:
    """Yield the line, from 1, and a description of each formula that will not show as mathematics."""
    if not re.search(r"[$\\&]", text):  # an entity may stand for either sign
        return
    for block in _parser().parse(text):
        line = block.map[0] + 1 if block.map else 1
        for token in block.children or [block]:
            if token.type == "maths":
                try:
                    to_mathml(token.content, display=token.meta["display"])
                except BadMaths as error:
                    start = " ".join(token.content.split())[:60]
                    yield line, _("bad maths in %(start)s: %(error)s", start=start, error=error)
            elif token.type == "text" and (stray := STRAY_LATEX.search(token.content)):
                message = _(
                    "bad maths: %(stray)s is outside a formula; close each one, with no space just inside a $",
                    stray=stray[0],
                )
                yield line, message
            line += 1 if token.type.endswith("break") else token.content.count("\n")


def images_in(text: str) -> Iterator[ImageLink]:
    if "![" not in text:
        return
    for block in _parser().parse(text):
        for token in block.children or ():
            if token.type == "image":
                yield ImageLink(block.map[0] + 1 if block.map else 1, str(token.attrs["src"]), _token_text(token))


def with_values(text: Text, values: Mapping[str, str]) -> Text:
    """Replace each [[name]] with its value, written with each language's decimal mark."""
    return {language: _fill_placeholders(wording, values, language) for language, wording in text.items()}


def _fill_placeholders(wording: str, values: Mapping[str, str], language: str) -> str:
    def value_for(found: re.Match[str], *, in_maths: bool) -> str:
        if found[1] not in values:
            return found[0]
        value = with_decimal_mark(values[found[1]], language)
        return "{" + value.replace(",", "{,}") + "}" if in_maths else value.replace("-", "−")

    wording = FORMULA.sub(lambda found: PLACEHOLDER.sub(partial(value_for, in_maths=True), found[0]), wording)
    return PLACEHOLDER.sub(partial(value_for, in_maths=False), wording)


def attach_punctuation(html: str) -> str:
    """Keep a formula and the punctuation around it on one line. Browsers would start a line with the comma."""

    def unbreakable(found: re.Match[str]) -> str:
        return f'<span class="text-nowrap">{found[0]}</span>' if any(found.groups()) else found[0]

    return PUNCTUATED.sub(unbreakable, html)


def _token_text(token: Token) -> str:
    if token.type == "maths":
        return to_plain_text(token.content)
    if token.type == "image":
        return "".join(map(_token_text, token.children or ()))
    return " " if token.type.endswith("break") else token.content


def inline_maths(state: StateInline, silent: bool, also: re.Pattern[str] | None = None) -> bool:
    """Parse a formula inside a paragraph. This is an inline rule of markdown-it."""
    if not state.src.startswith(("$", "\\(", "\\["), state.pos):
        return False
    span = (state.src, state.pos, state.posMax)
    if match := DISPLAY.match(*span) or INLINE.match(*span) or (also and also.match(*span)):
        if not silent:
            token = state.push("maths", "math", 0)
            token.content = match[1] or match[2]
            token.meta = {"display": match.re is DISPLAY}
        state.pos = match.end()
        return True
    # Markdown would swallow the backslash of an unclosed \( and hide the slip.
    if not silent:
        state.pending += state.src[state.pos]
    state.pos += 1
    return True


def _display_maths(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Parse a formula that has its lines to itself, before Markdown reads a list or a heading into them."""
    match = DISPLAY.match(state.src, state.bMarks[first] + state.tShift[first], state.eMarks[end - 1])
    if not match or state.is_code_block(first):
        return False
    last = first + match[0].count("\n")
    formula = DISPLAY.fullmatch(state.getLines(first, last + 1, state.blkIndent, False).strip())
    if not formula or any(map(state.isEmpty, range(first, last))):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content = formula[1] or formula[2]
        token.meta = {"display": True}
        token.map = [first, last + 1]
        state.line = last + 1
    return True


def _adapt_to_page(state: StateCore) -> None:
    """Start headings at h2, below the page's title, and align cells by class, as style attributes are forbidden."""
    headings = [token for token in state.tokens if token.type.startswith("heading")]
    top = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + 2, 6)}"
    for token in state.tokens:
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = ALIGNMENT[str(style)]


def _typeset(latex: str, *, display: bool = False) -> str:
    try:
        return to_mathml(latex, display=display)
    except BadMaths:
        return f"<code>{escape(latex, quote=False)}</code>"


def _render_maths(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, Any]) -> str:
    token = tokens[index]
    display = token.meta["display"]
    source = escape(token.content, quote=False)
    if env.get("keep_latex"):
        return rf"\[{source}\]" if display else rf"\({source}\)"
    html = _typeset(token.content, display=display)
    tag = "div" if token.block else "span"  # a div would end the paragraph around it
    return f"<{tag} {SCROLLABLE}>{html}</{tag}>" if display else html


def _render_code(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, env: dict[str, Any]) -> str:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import TextLexer, get_lexer_by_name
    from pygments.util import ClassNotFound

    token = tokens[index]
    language = token.info.strip().partition(" ")[0]
    if env.get("keep_latex"):  # the HTML is for another system, which lacks the highlighting styles
        named = f' class="language-{escape(language)}"' if language else ""
        return f"<pre{named}><code>{escape(token.content, quote=False)}</code></pre>\n"
    try:
        lexer = get_lexer_by_name(language or "text")
    except ClassNotFound:
        lexer = TextLexer()
    code = highlight(token.content, lexer, HtmlFormatter(nowrap=True))
    return f'<div {SCROLLABLE}><div class="highlight"><pre><code>{code}</code></pre></div></div>\n'


def _render_image(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, _env: Any) -> str:
    """Render an image of the lesson. An image on another host becomes a link, so that the page requests nothing."""
    address = str(tokens[index].attrs["src"])
    alternative = escape(_token_text(tokens[index]))
    if re.fullmatch(IMAGE_SCHEME + IMAGE_NAME, address):
        return f'<img src="{address}" class="picture" alt="{alternative}">'
    if address.startswith("http"):
        return f'<a href="{escape(address)}">{alternative or escape(address)}</a>'
    return alternative


@cache
def _parser() -> MarkdownIt:
    parser = new_parser()
    parser.add_render_rule("image", _render_image)
    return parser


def new_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.inline.ruler.before("escape", "maths", inline_maths)
    parser.block.ruler.before("fence", "maths", _display_maths, {"alt": ["paragraph", "blockquote", "list"]})
    parser.core.ruler.push("fit_page", _adapt_to_page)
    parser.add_render_rule("maths", _render_maths)
    parser.add_render_rule("fence", _render_code)
    parser.add_render_rule("code_block", _render_code)
    parser.add_render_rule("table_open", lambda *_arguments: f'<div {SCROLLABLE}><table class="table">\n')
    parser.add_render_rule("table_close", lambda *_arguments: "</table></div>\n")
    return parser
