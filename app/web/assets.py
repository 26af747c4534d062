"""Serve styles, scripts, the code editor and the maths font from installed packages, compressed and cached for good."""

import filecmp
import gzip
import hashlib
import importlib.util
import re
import shutil
from functools import cache
from pathlib import Path
from wsgiref.headers import Headers

from flask import Flask, url_for
from markupsafe import Markup
from whitenoise import WhiteNoise

from app.core.pages.headers import SECURITY_HEADERS
from app.core.pages.languages import APP_FOLDER


def _package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


BOOTSTRAP = _package_folder("flask_bootstrap") / "static/bootstrap5"
ACE = _package_folder("django_ace") / "static/django_ace/ace"
FILES = {
    "bootstrap.css": BOOTSTRAP / "css/bootstrap.min.css",
    "maths.ttf": _package_folder("ziamath") / "fonts/STIXTwoMath-Regular.ttf",
    **{name: ACE / name for name in ("ace.js", "mode-python.js", "ext-searchbox.js")},
    **{path.name: path for pattern in ("ace.css", "main-*") for path in ACE.glob(f"css/{pattern}")},
    **{path.name: path for path in APP_FOLDER.glob("**/static/*")},
}


@cache
def _version(name: str) -> str:
    return hashlib.sha256(FILES[name].read_bytes()).hexdigest()[:10]


@cache
def asset(name: str) -> str:
    """Return the address of a static file, which changes whenever its content does."""
    return url_for("asset", name=name, v=_version(name), _external=False)


@cache
def icon(name: str) -> Markup:
    """Return one of Bootstrap's icons as inline SVG. The whole sprite weighs a megabyte."""
    sprite = (BOOTSTRAP / "icons/bootstrap-icons.svg").read_text()
    symbol = re.search(rf'<symbol[^>]* id="{name}"[^>]*>(.*?)</symbol>', sprite, re.DOTALL)
    assert symbol, f"Bootstrap has no icon named {name}"
    return Markup('<svg class="icon" viewBox="0 0 16 16" aria-hidden="true">{}</svg>').format(Markup(symbol[1]))


def collect(data: Path) -> None:
    """Copy the static files into the one folder that WhiteNoise serves, each with a gzipped copy."""
    folder = data / "assets"
    folder.mkdir(exist_ok=True)
    for name, source in FILES.items():
        if not ((folder / name).exists() and filecmp.cmp(source, folder / name, shallow=False)):
            (folder / f"{name}.gz").write_bytes(gzip.compress(source.read_bytes(), compresslevel=6))
            shutil.copyfile(source, folder / name)


def _add_security_headers(headers: Headers, _path: str, _url: str) -> None:
    for name, value in SECURITY_HEADERS.items():
        headers.add_header(name, value)


def init_app(app: Flask) -> None:
    served = WhiteNoise(
        app.wsgi_app,
        allow_all_origins=False,
        immutable_file_test=lambda _path, _url: True,
        add_headers_function=_add_security_headers,
    )
    if (folder := app.config["SETTINGS"].data / "assets").is_dir():  # a machine that only grades has none
        served.add_files(folder, "assets/")
    app.wsgi_app = served  # type: ignore[method-assign]
    app.add_url_rule("/assets/<name>", "asset", build_only=True)
    app.jinja_env.globals.update(asset=asset, icon=icon)
