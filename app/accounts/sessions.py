from flask import session
from flask_login import login_user

from app.accounts.models import User


def sign_in(user: User) -> None:
    """Start a fresh session, so that nothing planted in the old one, such as a form token, carries over."""
    session.clear()
    session.permanent = True
    login_user(user)
