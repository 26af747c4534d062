"""Render Markdown as notebooks write it: with HTML, with images of their own, and with looser formulas."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, partial
from html import escape
from typing import TYPE_CHECKING, Any

from grading.text.markup import MONEY, attach_punctuation, inline_maths, new_parser

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

# Jupyter also typesets "$ x $", and an environment that has no dollar signs around it.
SPACED = re.compile(rf"(?!{MONEY})\$((?>(?:[^\\$]|\\.)+))(?<!R)\$(?!\d)", re.DOTALL)
ENVIRONMENT = re.compile(
    r"(\${0,2})\s?(\\begin\{((?:equation|align|eqnarray|gather)\*?)\}(?>(?:[^\\$]|\\(?!(?:begin|end)\{\3).)*)\\end\{\3\})\s?\1",
    re.DOTALL,
)


def render_notebook_markdown(text: str) -> str:
    """Return a notebook's cell as HTML that is NOT safe: its own tags and images are kept, for a sanitiser to judge."""
    return attach_punctuation(_notebook_parser().render(ENVIRONMENT.sub(_as_display_formula, text)))


def _as_display_formula(found: re.Match[str]) -> str:
    formula = found[2].replace("{eqnarray", "{align")
    return found[0].replace(found[2], formula if found[1] else f"$${formula}$$")


def _render_link_end(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, _env: Any) -> str:
    """Spell out where a link leads, since it will not be one."""
    address = next(
        str(token.attrs["href"]) for token in (tokens[at] for at in range(index, -1, -1)) if token.type == "link_open"
    )
    is_spelled = address.startswith("http") and tokens[index - 1].content != address
    return f"</a> <small>({escape(address[:200])})</small>" if is_spelled else "</a>"


def _lower_headings(state: StateCore) -> None:
    """Keep a notebook's headings below those of the page, at the same level in all its cells."""
    for token in state.tokens:
        if token.type.startswith("heading"):
            token.tag = f"h{min(len(token.markup) if '#' in token.markup else 1, 4) + 2}"


@cache
def _notebook_parser() -> MarkdownIt:
    parser = new_parser().enable("strikethrough")
    parser.options["html"] = True
    parser.inline.ruler.at("maths", partial(inline_maths, also=SPACED))
    parser.core.ruler.push("lower_headings", _lower_headings)
    parser.add_render_rule("link_close", _render_link_end)
    return parser
