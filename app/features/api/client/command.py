"""The client's command line."""

from __future__ import annotations

import argparse
import sys

from .connection import ApiConnection, SavedTokens
from .exercise import RemoteExercise
from .messages import MargemError, _


def log_out() -> None:
    saved = SavedTokens()
    for key in list(saved.tokens):
        site, course = key.split()
        try:
            ApiConnection(site, course, saved).ask("/logout", b"")
        except MargemError as error:
            if error.code != "invalid_token":
                print(error, _("Revoke it on your account page"), file=sys.stderr)
    saved.path.unlink(missing_ok=True)
    print(_("This computer is signed out."))


def main() -> int:
    """Run the command. Return 0 if every check passed, 1 if not, and 2 if there is no verdict."""
    parser = argparse.ArgumentParser(description=_("Send your code to Margem, and read the report."))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in (("check", _("the free pre-check")), ("submit", _("hand it in, which uses an attempt"))):
        command = commands.add_parser(name, help=purpose)
        command.add_argument("address", help=_("of the exercise's page"))
        command.add_argument("file", help=_("A .py file, a notebook or a zip"))
        if name == "submit":
            command.add_argument("--practice", action="store_true", help=_("after the deadline, for no credit"))
    commands.add_parser("logout", help=_("sign this computer out"))
    arguments = parser.parse_args()
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe has no ✓
    if arguments.command == "logout":
        log_out()
        return 0
    try:
        exercise = RemoteExercise(arguments.address, SavedTokens())
        if arguments.command == "check":
            score = exercise.check(arguments.file)["score"]
        else:
            score = exercise.submit(arguments.file, practice=arguments.practice)["score"]
    except MargemError as error:
        print(error, file=sys.stderr)
        return 2
    return 2 if score is None else int(score < 1)
