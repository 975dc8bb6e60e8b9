"""Which signed-in people may launch runs, and what the store knows them by.

`claims` are what the OpenID provider says of a person in its ID token, such as `email` and `sub`.
"""

import os
from collections.abc import Mapping

_PREFIX = "account "  # no browser's secret has a space
_GOOGLE, _GMAIL = ("https://accounts.google.com", "accounts.google.com"), ("gmail.com", "googlemail.com")
_ASK = "Ask this server's operator to add it, or use another."

Claims = Mapping[str, object]


def _entries(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def allow_list() -> list[str]:
    """The addresses, domains and `sub=` subjects in `TREE_OR_NOT_ALLOWED`."""
    return [
        each if each.startswith("sub=") else each.lower().removeprefix("@") for each in _entries("TREE_OR_NOT_ALLOWED")
    ]


def _is_trusted(claims: Claims) -> bool:
    """Whether the operator vouches for this provider's addresses, as one must for Entra ID and Okta."""
    return str(claims.get("iss")).rstrip("/") in (each.rstrip("/") for each in _entries("TREE_OR_NOT_TRUSTED_ISSUERS"))


def address_of(claims: Claims) -> str | None:
    """Entra ID gives an account without a mailbox only the name with which it signs in."""
    given = (claims.get(name) for name in ("email", *("preferred_username", "upn") * _is_trusted(claims)))
    return next((each for each in given if isinstance(each, str) and "@" in each), None)


def refusal(claims: Claims) -> str | None:
    """Why this person may not launch runs, or None if they may."""
    address, allowed = address_of(claims), set(allow_list())
    if claims.get("sub") and _is_trusted(claims) and {"*", f"sub={claims['sub']}"} & allowed:
        return None
    if not (address and claims.get("sub")):
        return "Your sign-in gave no e-mail address. Sign in with an account that has one."
    verified = claims.get("email_verified")
    if verified is None and not _is_trusted(claims):
        return (
            f"Your provider does not say whether the address {address} is verified. Ask this server's operator to add "
            f"{claims.get('iss')} to TREE_OR_NOT_TRUSTED_ISSUERS."
        )
    if verified is not None and verified is not True and verified != "true":  # some providers send it as text
        return f"The address {address} is not verified. Verify it with your provider, then sign in again."
    # Only ASCII letters are folded: lower() alone would turn the Kelvin sign into a k.
    folded = "".join(letter.lower() if letter.isascii() else letter for letter in address)
    if {"*", folded} & allowed:
        return None
    if (domain := folded.rpartition("@")[2]) not in allowed:
        return f"The address {address} is not allowed here. {_ASK}"
    # Anyone can open a personal Google account under a work address, and keep it after leaving.
    if claims.get("iss") in _GOOGLE and domain not in _GMAIL and str(claims.get("hd")).lower() not in allowed:
        return f"This is a personal Google account for {address}. Sign in with the account that {domain} manages."
    return None


def owner_for(claims: Claims) -> str:
    """An account is the provider's own number for a person, since an address can pass to someone else."""
    return f"{_PREFIX}{claims.get('iss')} {claims['sub']}"


def is_account(owner: str) -> bool:
    return owner.startswith(_PREFIX)
