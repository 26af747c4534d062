"""The `margem` command. Each subcommand is in the module of its name."""

import importlib
import os

import click

from app.core.startup import starting_up
from grading.text import LessonError

COMMANDS = ("backup", "demo", "doctor", "grade", "lesson", "reset-link", "restore", "roster", "serve", "worker")

unconfined_option = click.option(
    "--unsafe-no-sandbox",
    "unconfined",
    is_flag=True,
    help="Run students' code unconfined, with access to everything that Margem has. Only for code that you trust.",
)


class LazyCommands(click.Group):
    """Imports only the subcommand that is run, so that `margem grade` does not pay for the web stack."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        with starting_up():
            command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        # The matrices are small: more BLAS threads only burn CPU that other graders need.
        for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
            os.environ.setdefault(variable, "1")
        # Margem uses none, and the search for them reads the metadata of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
        try:
            return super().invoke(ctx)
        except LessonError as error:
            raise click.ClickException(f"A lesson cannot be loaded.\n{error}") from None


@click.group(cls=LazyCommands)
@click.version_option(package_name="margem")
def main() -> None:
    """Auto-graded quizzes and coding exercises."""
