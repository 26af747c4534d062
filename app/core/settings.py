"""An installation's settings, read from `MARGEM_*` variables."""

import os
import re
from email.utils import getaddresses
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

import click
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

# A feature is on when all of its settings are set. Each needs `url`: a request's Host header cannot be trusted.
MAIL = ("smtp_url", "mail_from", "url")
MAIL_OAUTH = ("smtp_token_url", "smtp_client_id", "smtp_client_secret")
OIDC = ("oidc_issuer", "oidc_client_id", "oidc_client_secret", "url")
SMTP_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def lesson_folders() -> list[Path]:
    """Return the folders in `MARGEM_LESSONS`, without validating the other settings."""
    return _folders_in(os.environ.get("MARGEM_LESSONS", ""))


def _folders_in(text: str) -> list[Path]:
    return [Path(part) for part in text.split(os.pathsep) if part]


def _split_folders(value: object) -> object:
    return _folders_in(value) if isinstance(value, str) else value


def _split_domains(value: object) -> object:
    return re.findall(r"[^\s,;@]+", value.lower()) if isinstance(value, str) else value


def _is_encrypted_or_local(url: str) -> bool:
    parts = urlsplit(url)
    return bool(parts.hostname) and (parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK))


class Settings(BaseModel):
    """Each field is set by `MARGEM_` and its name in capitals."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    data: Path = Field(default_factory=lambda: Path.home() / ".local/share/margem")
    database_url: str | None = Field(default=None, pattern=r"^(postgres(ql)?(\+psycopg)?|sqlite)://", repr=False)
    lessons: Annotated[tuple[Path, ...], BeforeValidator(_split_folders)] = ()
    url: str | None = Field(default=None, pattern=r"^https?://[^/\s]+/?$")
    proxies: int = Field(default=0, ge=0)
    web_processes: int = Field(default=1, ge=1)
    graders: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 4), ge=0)
    draw_ahead: bool = True
    backups: Path | None = None
    backups_kept: int = Field(default=14, ge=0)
    llm_url: str | None = Field(default=None, pattern=r"^https?://")
    llm_model: str | None = None
    llm_key: str | None = Field(default=None, repr=False)
    smtp_url: str | None = Field(default=None, repr=False)
    smtp_token_url: str | None = None
    smtp_client_id: str | None = None
    smtp_client_secret: str | None = Field(default=None, repr=False)
    mail_from: str | None = None
    mail_per_minute: int = Field(default=30, ge=1)  # the most that Microsoft 365 takes
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = Field(default=None, repr=False)
    oidc_domains: Annotated[
        tuple[Annotated[str, Field(pattern=r"^[a-z0-9-]+(\.[a-z0-9-]+)+$")], ...], BeforeValidator(_split_domains)
    ] = ()

    @field_validator("data", "backups")
    @classmethod
    def _absolute(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser().resolve()

    @field_validator("smtp_url")
    @classmethod
    def _check_smtp_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            has_rest = parts.path.strip("/") or parts.query or parts.fragment
            is_valid = parts.scheme in SMTP_PORTS and parts.hostname and parts.port != 0 and not has_rest
        except ValueError:  # its message may quote the password
            is_valid = False
        if not is_valid:
            raise ValueError(
                "give smtp://, smtp+starttls:// or smtps:// and then user:password@host:port, "
                "with any / ? # [ ] or % in the password percent-encoded"
            )
        if not unquote(url).isascii():
            raise ValueError("the host, the user and the password must be ASCII")
        return url

    @field_validator("smtp_token_url")
    @classmethod
    def _check_smtp_token_url(cls, url: str | None) -> str | None:
        if url is not None and not _is_encrypted_or_local(url):
            raise ValueError("give an address such as https://login.microsoftonline.com/TENANT_ID/oauth2/v2.0/token")
        return url

    @field_validator("mail_from")
    @classmethod
    def _check_mail_from(cls, sender: str | None) -> str | None:
        if sender is not None:
            addresses = [address for _name, address in getaddresses([sender])]
            is_one_address = len(addresses) == 1 and re.fullmatch(r"[!-?A-~]+@[\w.-]+", addresses[0], re.ASCII)
            if not (sender.isprintable() and is_one_address):
                raise ValueError("give one address, such as margem@example.edu or Margem <margem@example.edu>")
        return sender

    @field_validator("oidc_issuer")
    @classmethod
    def _check_oidc_issuer(cls, issuer: str | None) -> str | None:
        if issuer is not None:
            if not _is_encrypted_or_local(issuer):
                raise ValueError("give an https:// address, such as https://accounts.google.com")
            if re.search(r"/(common|organizations|consumers)/v2\.0/?$", issuer):
                raise ValueError("put the university's tenant ID before /v2.0: each tenant is an issuer of its own")
        return issuer

    @staticmethod
    def from_environment() -> "Settings":
        from pydantic_settings import BaseSettings, SettingsConfigDict  # slow to import, and grading needs none

        class FromEnvironment(BaseSettings, Settings):
            model_config = SettingsConfigDict(env_prefix="MARGEM_", env_ignore_empty=True, enable_decoding=False)

        try:
            return FromEnvironment()
        except ValidationError as invalid:
            problems = (f"MARGEM_{str(error['loc'][0]).upper()}: {error['msg']}" for error in invalid.errors())
            raise click.ClickException("\n".join(problems)) from None

    @property
    def database(self) -> str:
        """The database's URL, in SQLAlchemy's form."""
        if self.database_url is None:
            return f"sqlite:///{self.data / 'margem.db'}"
        scheme, _, rest = self.database_url.partition("://")
        return f"{'sqlite' if scheme == 'sqlite' else 'postgresql+psycopg'}://{rest}"

    @property
    def backups_folder(self) -> Path:
        return self.backups or self.data / "backups"

    @property
    def is_new(self) -> bool:
        """Whether the default SQLite file is missing. Connecting would create it, which only `serve` should do."""
        return self.database_url is None and not (self.data / "margem.db").exists()

    @property
    def sends_mail(self) -> bool:
        return all(getattr(self, name) for name in MAIL)

    @property
    def has_oidc(self) -> bool:
        return all(getattr(self, name) for name in OIDC)

    def missing_settings(self, names: tuple[str, ...]) -> str | None:
        """Say which settings are missing from a group, such as `MAIL`, that is only partly set."""
        missing = [f"MARGEM_{name.upper()}" for name in names if not getattr(self, name)]
        is_any_set = any(getattr(self, name) for name in names if name != "url")
        return f"it is off for lack of {' and '.join(missing)}" if is_any_set and missing else None

    @property
    def uses_sqlite(self) -> bool:
        return self.database.startswith("sqlite")
