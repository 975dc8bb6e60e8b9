"""Which signed-in people may launch runs, and what the store knows them by.

`claims` are what the OpenID provider says of a person in its ID token, such as `email` and `sub`.
"""

import os
from collections.abc import Mapping

_ACCOUNT_PREFIX = "account "  # No browser's secret has a space.
_GOOGLE_ISSUERS = ("https://accounts.google.com", "accounts.google.com")
_GMAIL_DOMAINS = ("gmail.com", "googlemail.com")
_EVERYONE = "*"

Claims = Mapping[str, object]


def _entries_of(variable: str) -> list[str]:
    """Return the entries of an environment variable, which commas or spaces separate."""
    return os.environ.get(variable, "").replace(",", " ").split()


def allow_list() -> list[str]:
    """Return the addresses, domains and `sub=` subjects in `TREE_OR_NOT_ALLOWED`."""
    allowed = []
    for entry in _entries_of("TREE_OR_NOT_ALLOWED"):
        if entry.startswith("sub="):
            allowed.append(entry)
        else:
            allowed.append(entry.lower().removeprefix("@"))
    return allowed


def _is_trusted(claims: Claims) -> bool:
    """Return whether the operator vouches for the provider's addresses, as one must for Entra ID and Okta."""
    trusted_issuers = [issuer.rstrip("/") for issuer in _entries_of("TREE_OR_NOT_TRUSTED_ISSUERS")]
    return str(claims.get("iss")).rstrip("/") in trusted_issuers


def address_of(claims: Claims) -> str | None:
    """Return the person's e-mail address, or None if the provider gave none."""
    claim_names = ["email"]
    if _is_trusted(claims):
        # Entra ID gives an account without a mailbox only the name with which it signs in.
        claim_names += ["preferred_username", "upn"]
    for name in claim_names:
        value = claims.get(name)
        if isinstance(value, str) and "@" in value:
            return value
    return None


def refusal(claims: Claims) -> str | None:
    """Return why a person may not launch runs, or None if they may."""
    allowed = set(allow_list())
    subject = claims.get("sub")
    if subject and _is_trusted(claims) and (_EVERYONE in allowed or f"sub={subject}" in allowed):
        return None

    address = address_of(claims)
    if not address or not subject:
        return "Your sign-in gave no e-mail address. Sign in with an account that has one."
    return _refusal_if_unverified(claims, address) or _refusal_if_unlisted(claims, address, allowed)


def _refusal_if_unverified(claims: Claims, address: str) -> str | None:
    verified = claims.get("email_verified")
    if verified is True or verified == "true":  # Some providers send it as text.
        return None
    if verified is not None:
        return f"The address {address} is not verified. Verify it with your provider, then sign in again."
    if _is_trusted(claims):
        return None
    return (
        f"Your provider does not say whether the address {address} is verified. Ask this server's operator to add "
        f"{claims.get('iss')} to TREE_OR_NOT_TRUSTED_ISSUERS."
    )


def _refusal_if_unlisted(claims: Claims, address: str, allowed: set[str]) -> str | None:
    # Only ASCII letters are folded: lower() alone would turn the Kelvin sign into a k.
    folded = "".join(letter.lower() if letter.isascii() else letter for letter in address)
    if _EVERYONE in allowed or folded in allowed:
        return None

    domain = folded.rpartition("@")[2]
    if domain not in allowed:
        return f"The address {address} is not allowed here. Ask this server's operator to add it, or use another."

    # Anyone can open a personal Google account under a work address, and keep it after leaving. The claim `hd` names
    # the domain that manages the account.
    is_managed = str(claims.get("hd")).lower() in allowed
    if claims.get("iss") in _GOOGLE_ISSUERS and domain not in _GMAIL_DOMAINS and not is_managed:
        return f"This is a personal Google account for {address}. Sign in with the account that {domain} manages."
    return None


def owner_for(claims: Claims) -> str:
    """Return what the store knows a signed-in person by.

    That is the provider's own number for the person, since an address can pass to someone else.
    """
    return f"{_ACCOUNT_PREFIX}{claims.get('iss')} {claims['sub']}"


def is_account(owner: str) -> bool:
    """Return whether an owner is a signed-in person, and not merely a browser."""
    return owner.startswith(_ACCOUNT_PREFIX)
