"""Ends a browser's sign-ins on the server, since each of its open tabs keeps the one that it began with."""

import time

import sqlalchemy as sa

from ndt_core.runs.accounts import Claims
from ndt_core.runs.database import Database
from ndt_core.runs.run import hashed
from ndt_core.runs.schema import sign_ins

_KEPT_SECONDS = 90 * 86_400  # three times as long as Streamlit's cookie lasts
# The provider and the person, and then the token's time of issue, its nonce and its own id.
_IDENTIFYING_CLAIMS = ("iss", "sub", "iat", "nonce", "jti")


def sign_in_of(claims: Claims) -> str:
    """Return an id that tells one sign-in from the same person's next."""
    values = [claims.get(name) for name in _IDENTIFYING_CLAIMS]
    return hashed(repr(values))


class SignIns:
    """The sign-ins that the server has seen, each with its browser and whether it has ended."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, sign_in: str, browser: str) -> None:
        """Remember in which browser a sign-in is used."""
        with self._database.writing() as connection:
            known_id = connection.scalar(sa.select(sign_ins.c.id).where(sign_ins.c.id == sign_in))
            if known_id is not None:
                return
            now = time.time()
            connection.execute(sign_ins.delete().where(sign_ins.c.seen_at < now - _KEPT_SECONDS))
            connection.execute(sign_ins.insert().values(id=sign_in, browser=hashed(browser), seen_at=now))

    def end(self, sign_in: str, browser: str) -> None:
        """End a sign-in, and any earlier one of the same browser."""
        self.note(sign_in, browser)
        is_affected = (sign_ins.c.id == sign_in) | (sign_ins.c.browser == hashed(browser))
        with self._database.writing() as connection:
            connection.execute(sign_ins.update().where(is_affected).values(ended=True))

    def has_ended(self, sign_in: str) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(sa.select(sign_ins.c.ended).where(sign_ins.c.id == sign_in)))
