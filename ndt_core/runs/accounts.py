"""Which signed-in people may launch runs, and what the store knows them by.

`claims` are what the OpenID provider says of a person in its ID token, such as `email` and `sub`.
"""

import os
from collections.abc import Mapping

_ACCOUNT_PREFIX = "account "  # No browser's secret has a space.
_GOOGLE_ISSUERS = ("https://accounts.google.com", "accounts.google.com")
_GMAIL_DOMAINS = ("gmail.com", "googlemail.com")
_MICROSOFT_ISSUERS = ("https://login.microsoftonline.", "https://sts.windows.net/")  # how they begin
_EVERYONE = "*"

Claims = Mapping[str, object]


def _entries_of(variable: str) -> list[str]:
    """Return the entries of an environment variable, which commas or spaces separate."""
    return os.environ.get(variable, "").replace(",", " ").split()


def allow_list() -> list[str]:
    """Return the addresses, domains, `sub=` subjects and `tid=` tenants in `TREE_OR_NOT_ALLOWED`."""
    allowed = []
    for entry in _entries_of("TREE_OR_NOT_ALLOWED"):
        if entry.startswith("sub="):
            allowed.append(entry)
        else:
            allowed.append(entry.lower().removeprefix("@"))
    return allowed


def _is_trusted(claims: Claims) -> bool:
    """Return whether the operator vouches for the provider's addresses, as one must for Okta."""
    trusted_issuers = [issuer.rstrip("/") for issuer in _entries_of("TREE_OR_NOT_TRUSTED_ISSUERS")]
    return str(claims.get("iss")).rstrip("/") in trusted_issuers


def _is_from_entra(claims: Claims) -> bool:
    """Return whether the token is from Microsoft's Entra ID, whose tokens name a tenant."""
    return "tid" in claims or str(claims.get("iss")).startswith(_MICROSOFT_ISSUERS)


def _is_true(claim: object) -> bool:
    """Return whether a claim says yes. Some providers send that as text."""
    return str(claim).lower() in ("true", "1")


def _address_in(claims: Claims, claim_name: str) -> str | None:
    value = claims.get(claim_name)
    if isinstance(value, str) and "@" in value:
        return value
    return None


def name_to_show(claims: Claims) -> str | None:
    """Return what to call a signed-in person. Nothing may be allowed because of it, as it need not be verified."""
    return _address_in(claims, "email") or _address_in(claims, "preferred_username")


def refusal(claims: Claims) -> str | None:
    """Return why a person may not launch runs, or None if they may."""
    subject = claims.get("sub")
    if not subject:
        return "Your provider did not say who you are. Ask this server's operator to check its sign-in."

    # Nobody can choose their own subject or tenant, so neither needs to be verified.
    allowed = set(allow_list())
    if f"sub={subject}" in allowed or f"tid={claims.get('tid')}".lower() in allowed:
        return None

    address = _address_in(claims, "email")
    said_verified = claims.get("email_verified")
    if address and said_verified is not None and not _is_true(said_verified):
        return f"The address {address} is not verified. Verify it with your provider, then sign in again."
    if _EVERYONE in allowed:
        return None
    if address is None:
        return f"Your sign-in gave no e-mail address. {_how_to_be_listed(claims)}"
    return _refusal_if_unverified(claims, address) or _refusal_if_unlisted(claims, address, allowed)


def _how_to_be_listed(claims: Claims) -> str:
    """Say how the operator can allow a person who has no verified address."""
    entries = f"sub={claims['sub']} for you alone"
    if claims.get("tid"):
        entries += f", or tid={claims['tid']} for your whole organisation,"
    return f"Ask this server's operator to add {entries} to TREE_OR_NOT_ALLOWED."


def _refusal_if_unverified(claims: Claims, address: str) -> str | None:
    if _is_true(claims.get("email_verified")):
        return None

    # In Entra ID an administrator can type in any address, and a guest brings one along. So trusting the issuer is not
    # enough. Only the claim `xms_edov` says that the owner of the address's domain stands behind it.
    if _is_from_entra(claims):
        if _is_true(claims.get("xms_edov")):
            return None
        return f"Microsoft does not confirm that the address {address} is yours. {_how_to_be_listed(claims)}"

    if _is_trusted(claims):
        return None
    return (
        f"Your provider does not say whether the address {address} is verified. Ask this server's operator to add "
        f"{claims.get('iss')} to TREE_OR_NOT_TRUSTED_ISSUERS."
    )


def _refusal_if_unlisted(claims: Claims, address: str, allowed: set[str]) -> str | None:
    # Only ASCII letters are folded: lower() alone would turn the Kelvin sign into a k.
    folded = "".join(letter.lower() if letter.isascii() else letter for letter in address)
    if folded in allowed:
        return None

    domain = folded.rpartition("@")[2]
    if domain not in allowed or "=" in domain:  # A subject or a tenant is no domain.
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
