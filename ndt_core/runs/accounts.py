"""Which signed-in people may launch runs, and what the store knows them by.

`claims` are what the OpenID provider says of a person, such as `email` and `sub`.
"""

import os
from collections.abc import Mapping

_PREFIX = "account "  # no browser's secret has a space


def allow_list() -> list[str]:
    """The addresses and domains in `TREE_OR_NOT_ALLOWED`."""
    entries = os.environ.get("TREE_OR_NOT_ALLOWED", "").replace(",", " ").split()
    return [entry.lower().removeprefix("@") for entry in entries]


def refusal(claims: Mapping[str, object]) -> str | None:
    """Why this person may not launch runs, or None if they may."""
    address = claims.get("email")
    if not (isinstance(address, str) and "@" in address and claims.get("sub")):
        return "Your sign-in gave no e-mail address. Sign in with an account that has one."
    verified = claims.get("email_verified")
    if verified is not True and verified != "true":  # some providers send it as text
        return f"The address {address} is not verified. Verify it with your provider, then sign in again."
    # Only ASCII letters are folded: lower() alone would turn the Kelvin sign into a k.
    folded = "".join(letter.lower() if letter.isascii() else letter for letter in address)
    if not {"*", folded, folded.rpartition("@")[2]} & set(allow_list()):
        return f"The address {address} is not allowed here. Ask this server's operator to add it, or use another."
    return None


def owner_for(claims: Mapping[str, object]) -> str:
    """An account is the provider's own number for a person, since an address can pass to someone else."""
    return f"{_PREFIX}{claims.get('iss')} {claims['sub']}"


def is_account(owner: str) -> bool:
    return owner.startswith(_PREFIX)
