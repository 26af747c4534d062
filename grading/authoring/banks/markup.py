"""Convert a text in any of Moodle's formats into Markdown, by way of HTML. Its formulas are set aside meanwhile."""

import re
from dataclasses import dataclass, field
from html import escape, unescape

from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt

from grading.authoring.banks import reasons
from grading.authoring.banks.entries import MAX_TEXT_CHARACTERS, MoodleText, Unconvertible, length_without_images
from grading.authoring.banks.html_markdown import EMPHASIS, HtmlToMarkdown
from grading.authoring.banks.inline_text import Formulas
from grading.authoring.banks.pictures import Pictures
from grading.authoring.toml_text import loadable_text
from grading.text import plain_text
from grading.text.markup import DISPLAY, INLINE

MAX_TAGS = 3000
MAX_DEPTH = 40
ELEMENTS = (
    "a abbr address annotation article audio b big blockquote body br button canvas caption center cite code col "
    "colgroup dd del details dfn div dl dt em embed figcaption figure font footer form h[1-6] head header hr html i "
    "iframe img input ins kbd label lang li link mark math meta nolink object ol option p param pre q s samp script "
    "section select small source span strike strong style sub summary sup svg table tbody td textarea tfoot th thead "
    r"title tr track tt u ul var video wbr xml [a-z]{1,3}:\w+"
).replace(" ", "|")
# The lookahead excludes inequalities, as in "a<b and c>d".
TAG = rf'<(?!\w\s++[^\s/>][^=<>]*+>)/?(?i:{ELEMENTS})(?:/?>|\s(?>(?:[^<>=]++|="[^"]*+"|=){{0,80}})>)'
VERBATIM = r"(?i:<(?P<element>pre|code|script|style|svg|math)[\s>].*?(?:</(?P=element)>|\Z))|<!--.*?(?:-->|\Z)"
MARKDOWN_CODE = r"^(?P<fence>```++|~~~++).*?(?:^(?P=fence)|\Z)|`[^`\n]++`"
FORMULA = f"(?P<formula>{DISPLAY.pattern}|{INLINE.pattern})"
IN_HTML = re.compile(rf"{VERBATIM}|{TAG}|\\[\\$]|{FORMULA}", re.DOTALL)
IN_MARKDOWN = re.compile(f"{MARKDOWN_CODE}|{IN_HTML.pattern}", re.DOTALL | re.MULTILINE)
INSIDE_FORMULA = re.compile(r"<br ?/?>|</?(?:span|font|b|i|em|strong)\b[^<>]*+>", re.IGNORECASE)
# A tag, or a < that starts none, as in "x<y" and "List<T>".
TAG_OR_LESS_THAN = re.compile(rf"<!--.*?(?:-->|\Z)|{TAG}|<", re.DOTALL)
LINE_BREAKS = re.compile(rf"{VERBATIM}|(?<=>)\s++(?=<)|\n?{TAG}\n?|\n", re.DOTALL)
BLOCK_TAG = re.compile(r"</?(?:p|div|br|hr|h\d|[ou]l|li|t(?:able|head|body|[rdh])|blockquote)\b", re.IGNORECASE)
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")

_markdown = MarkdownIt("commonmark").enable("table")


def has_dollar_maths(text: str) -> bool:
    """Whether LaTeX stands between single dollar signs, which Moodle typesets only on a site set up for it."""
    formulas = (found["formula"] or "" for found in IN_HTML.finditer(text[:MAX_TEXT_CHARACTERS]))
    return any(re.match(r"\$[^$]*?(?:\\[a-zA-Z]{2}|[_^]\{|\^\d)", formula) for formula in formulas)


@dataclass
class TextConverter:
    """Converts the texts of one question, and collects what that changed."""

    language: str
    pictures: Pictures = field(default_factory=Pictures)
    dollar_maths: bool = False
    changes: list[str] = field(default_factory=list)

    def markdown(self, source: MoodleText) -> str:
        """Return the text as Markdown. Raises Unconvertible."""
        if length_without_images(source.text) > MAX_TEXT_CHARACTERS or source.text.count("<") > 2 * MAX_TAGS:
            raise Unconvertible(reasons.TOO_COMPLEX)
        if not source.text:
            return ""
        formulas = Formulas(self.changes)
        soup = _parsed(self._html(source, formulas))
        converter = HtmlToMarkdown(source.files, self.pictures, formulas, self.language)
        text = converter.convert_soup(soup)
        if soup.find(EMPHASIS):
            # Markdown's stars do not work everywhere, such as between a full stop and a letter.
            converter.keeps_emphasis = False
            bare = converter.convert_soup(soup)
            if plain_text(bare).split() != plain_text(text).split():
                self.changes.append(reasons.STYLE)
                text = bare
        return loadable_text(UNPRINTABLE.sub("", text).expandtabs(4).strip())

    def plain(self, html: str) -> str:
        """Return HTML as one line of plain text."""
        if len(html) > MAX_TEXT_CHARACTERS:
            raise Unconvertible(reasons.TOO_COMPLEX)
        bare = re.sub(TAG, "", html)
        if bare != html:
            self.changes.append(reasons.PLAIN_MATCH)
        return one_line(unescape(bare))

    def _html(self, source: MoodleText, formulas: Formulas) -> str:
        text = UNPRINTABLE.sub("", source.text)
        if source.format == "plain":
            text = re.sub("  +", lambda spaces: "\xa0" * len(spaces[0]), escape(text, quote=False))
        if source.format == "markdown":
            text = _markdown.render(IN_MARKDOWN.sub(lambda found: self._set_aside(found, formulas), text))
        text = IN_HTML.sub(lambda found: self._set_aside(found, formulas), text)
        text = TAG_OR_LESS_THAN.sub(lambda found: "&lt;" if found[0] == "<" else found[0], text)
        if re.search(r'\{mlang\b|class="multilang"|<lang ', text):
            self.changes.append(reasons.MULTILINGUAL)
        return LINE_BREAKS.sub(_line_break, text) if source.format in ("moodle", "plain") else text

    def _set_aside(self, found: re.Match[str], formulas: Formulas) -> str:
        """Replace a match with a placeholder if it is a formula."""
        if not found["formula"]:
            return found[0]
        single_dollars = found[0].startswith("$") and not found[0].startswith("$$")
        latex = INSIDE_FORMULA.sub(lambda tag: " " if tag[0].lower().startswith("<br") else "", found[0])
        if (single_dollars and not self.dollar_maths) or re.search(r"</\w+>", latex):
            return found[0][0] + IN_HTML.sub(lambda inner: self._set_aside(inner, formulas), found[0][1:])
        if single_dollars:
            self.changes.append(reasons.DOLLARS)
        # Only whole entities: in a matrix, "a &times b" is two cells.
        latex = re.sub(r"&#?\w++;", lambda entity: unescape(entity[0]), latex)
        edge = 1 if single_dollars else 2
        return formulas.set_aside(latex[edge:-edge], display=latex.startswith(("$$", r"\[")))


def one_line(text: str) -> str:
    return " ".join(UNPRINTABLE.sub("", text).split())


def _line_break(found: re.Match[str]) -> str:
    """Turn a new line into <br>, as Moodle's automatic format does, unless it is next to a block's tag."""
    piece = found[0]
    precedes_block = piece.isspace() and BLOCK_TAG.match(found.string, found.end())
    if piece.lower().startswith(("<pre", "<!--")) or BLOCK_TAG.search(piece) or precedes_block:
        return piece
    return re.sub(r"\A\s*\n\s*|\n\Z", "<br>", piece)


def _parsed(html: str) -> BeautifulSoup:
    """Parse HTML. Raises Unconvertible if it is nested too deeply or has too many tags."""
    soup = BeautifulSoup(f"<body>{html}</body>", "lxml")
    level: list[Tag] = [soup]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in parent.children if isinstance(child, Tag)]
    if level or len(soup.find_all()) > MAX_TAGS:
        raise Unconvertible(reasons.TOO_COMPLEX)
    return soup
