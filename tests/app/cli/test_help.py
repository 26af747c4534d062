from click.testing import CliRunner

from app.cli import main


def test_the_help_lists_every_command():
    listed = CliRunner().invoke(main, ["--help"], catch_exceptions=False).output.partition("Commands:")[2].split()
    assert {"demo", "doctor", "grade", "reset-link", "serve"} <= set(listed)
