import pytest

from ndt_core.runs.accounts import owner_for, refusal


def claims(address, verified=True, **more):
    return {"iss": "https://id.example.org", "sub": "1", "email": address, "email_verified": verified} | more


@pytest.mark.parametrize(
    ("person", "words"),
    [
        (claims("ann@example.org"), None),
        (claims("Kim@Other.org", "true"), None),
        (claims("bob@other.org"), "not allowed"),
        (claims("ann@sub.example.org"), "not allowed"),
        (claims("ann@notexample.org"), "not allowed"),
        (claims("ann@example.org@other.org"), "not allowed"),
        (claims("\N{KELVIN SIGN}im@other.org"), "not allowed"),
        (claims("ann@example.org", False), "not verified"),
        (claims("ann@example.org", "false"), "not verified"),
        (claims("ann@example.org", None), "not verified"),
        (claims("example.org"), "no e-mail address"),
        (claims(None), "no e-mail address"),
    ],
)
def test_only_verified_addresses_on_the_list_are_allowed(monkeypatch, person, words):
    monkeypatch.setenv("TREE_OR_NOT_ALLOWED", "@Example.org, kim@other.org")
    assert words in refusal(person) if words else refusal(person) is None


def test_an_empty_list_allows_nobody_and_a_star_anyone_verified(monkeypatch):
    assert "not allowed" in refusal(claims("ann@example.org"))
    monkeypatch.setenv("TREE_OR_NOT_ALLOWED", "*")
    assert refusal(claims("ann@example.org")) is None
    assert "not verified" in refusal(claims("ann@example.org", False))


def test_an_account_outlasts_its_address_and_is_not_shared_between_providers():
    assert owner_for(claims("a@example.org")) == owner_for(claims("b@example.org"))
    assert len({owner_for(claims("a@example.org", **other)) for other in ({}, {"sub": "2"}, {"iss": "x"})}) == 3
