"""Ends a browser's sign-ins on the server, since each of its open tabs keeps the one that it began with."""

import time

import sqlalchemy as sa

from ndt_core.runs.accounts import Claims
from ndt_core.runs.database import Database
from ndt_core.runs.run import hashed
from ndt_core.runs.schema import sign_ins

_KEPT_SECONDS = 90 * 86_400  # three times as long as Streamlit's cookie lasts


def sign_in_of(claims: Claims) -> str:
    """What tells one sign-in from the same person's next."""
    return hashed(repr([claims.get(name) for name in ("iss", "sub", "iat", "nonce", "jti")]))


class SignIns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, sign_in: str, browser: str) -> None:
        """Remember in which browser a sign-in is used."""
        with self._database.writing() as connection:
            if connection.scalar(sa.select(sign_ins.c.id).where(sign_ins.c.id == sign_in)) is None:
                connection.execute(sign_ins.delete().where(sign_ins.c.seen_at < time.time() - _KEPT_SECONDS))
                connection.execute(sign_ins.insert().values(id=sign_in, browser=hashed(browser), seen_at=time.time()))

    def end(self, sign_in: str, browser: str) -> None:
        """This one, and any earlier one of the same browser."""
        self.note(sign_in, browser)
        theirs = (sign_ins.c.id == sign_in) | (sign_ins.c.browser == hashed(browser))
        with self._database.writing() as connection:
            connection.execute(sign_ins.update().where(theirs).values(ended=True))

    def has_ended(self, sign_in: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(sa.select(sign_ins.c.ended).where(sign_ins.c.id == sign_in)))
