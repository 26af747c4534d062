"""Reduce a student's HTML and SVG to what can only be looked at: no script, link, form, id or request."""

import base64
import binascii
import re
from collections.abc import Callable
from html import escape

import nh3

# Parsing takes time that grows with the square of the depth of nesting.
MAX_TAGS = 12_000
MAX_SVG_TAGS = 60_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")


def _names(text: str) -> set[str]:
    return set(text.split())


_HTML_TAGS = _names(
    """b blockquote br caption center code dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i img ins
    li mark ol p pre s small span strike strong sub summary sup table tbody td tfoot th thead tr u ul
    math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace msqrt mstyle
    msub msubsup msup mtable mtd mtext mtr munder munderover"""
)
_HTML_ATTRIBUTES = {
    "img": _names("src alt width"),
    "*": _names(
        """class tabindex colspan rowspan start accent accentunder columnspan data-layout depth display displaystyle
        form height largeop linethickness lspace mathvariant maxsize minsize movablelimits notation rspace scriptlevel
        stretchy symmetric width"""
    ),
}
# Those that the Markdown renderer writes. With any other of the page's classes, a cell could pose as part of it.
_CLASS = re.compile(r"scroll-x|highlight|table|text-(nowrap|start|center|end)|menclose-\w+|[a-z][a-z12]?")
_NO_DESCRIPTION = "[…]"
_UNREAD = _names("script style button svg noscript iframe object template title textarea select")

_SVG_TAGS = _names(
    """svg g defs symbol use path rect circle ellipse line polyline polygon text tspan image clipPath mask marker
    pattern linearGradient radialGradient stop"""
)
_SVG_STYLES = _names(
    """fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-dasharray stroke-dashoffset stroke-linecap
    stroke-linejoin stroke-miterlimit opacity clip-path mask marker-start marker-end stop-color stop-opacity font
    font-family font-size font-style font-weight text-anchor dominant-baseline"""
)
_SVG_ATTRIBUTES = _SVG_STYLES | _names(
    """id href style transform viewBox preserveAspectRatio width height x y x1 x2 y1 y2 cx cy dx dy r rx ry d points
    offset orient refX refY markerWidth markerHeight patternUnits gradientUnits gradientTransform"""
)
_INNER_ADDRESS = re.compile(r"#|data:image/(png|jpeg);")
_OUTER_ADDRESS = re.compile(r"url\((?![\"']?#)|\\", re.IGNORECASE)


def clean_html(html: str, image_address: Callable[[str], str | None]) -> str:
    """Return the HTML's text, tables, formulas and images. `image_address` replaces an image's source, or drops it."""
    if html.count("<") > MAX_TAGS:
        return f"<pre>{escape(html)}</pre>"

    def checked(_tag: str, name: str, value: str) -> str | None:
        if name == "src":
            return image_address(value)
        if name == "class":
            return " ".join(filter(_CLASS.fullmatch, value.split())) or None
        return {"tabindex": "0", "alt": value or _NO_DESCRIPTION}.get(name, value)

    # So that a picture which is left out leaves a trace. Of two `alt`s, the first counts.
    html = re.sub(r"<img\b([^<>]*)>", rf'<img\1 alt="{_NO_DESCRIPTION}">', html)
    options = {"attribute_filter": checked, "url_schemes": {"attachment"}, "link_rel": None}
    return nh3.clean(html, _HTML_TAGS, _UNREAD, _HTML_ATTRIBUTES, **options)  # type: ignore[arg-type]


def _inner_only(_tag: str, name: str, value: str) -> str | None:
    is_allowed = _INNER_ADDRESS.match(value) if name == "href" else not _OUTER_ADDRESS.search(value)
    return value if is_allowed else None


def _clean_svg(svg: str) -> str:
    """Return the shapes and text. An <img> runs no script anyway, but a reader may open the image by itself."""
    cleaned = nh3.clean(
        svg[max(svg.find("<svg"), 0) : svg.rfind("</svg>")],
        _SVG_TAGS,
        _names("script style title desc metadata foreignObject"),
        {"*": _SVG_ATTRIBUTES},
        _inner_only,
        link_rel=None,
        url_schemes={"data"},
        filter_style_properties=_SVG_STYLES,
    )
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return cleaned.replace("<svg", f"<svg {namespaces}", 1).replace("&nbsp;", " ") if cleaned.startswith("<svg") else ""


def data_url(image_type: str, data: str) -> str | None:
    """Return the address that holds an image of one of `IMAGE_TYPES`, or None. `data` is Base64, or an SVG's text."""
    try:
        content = data.encode(errors="replace") if "<" in data else base64.b64decode(data + "==")
    except (binascii.Error, ValueError):
        return None
    if image_type == "image/svg+xml":
        content = _clean_svg(content.decode(errors="replace")).encode() if content.count(b"<") <= MAX_SVG_TAGS else b""
    return f"data:{image_type};base64,{base64.b64encode(content).decode()}" if content else None
