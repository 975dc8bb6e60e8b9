import pytest

from ndt_core import InputError
from ndt_core.runs.access import RunHandle
from ndt_core.runs.accounts import owner_for, refusal
from ndt_core.tables.storage import table_bytes
from tests.runs.stubs import private_result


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
        (claims("ann@example.org", None), "add https://id.example.org to TREE_OR_NOT_TRUSTED_ISSUERS"),
        (claims("example.org"), "no e-mail address"),
        (claims(None), "no e-mail address"),
    ],
)
def test_only_verified_addresses_on_the_list_are_allowed(monkeypatch, person, words):
    monkeypatch.setenv("TREE_OR_NOT_ALLOWED", "@Example.org, kim@other.org")
    assert words in refusal(person) if words else refusal(person) is None


def test_an_empty_list_allows_nobody_and_a_star_all_but_the_unverified(monkeypatch):
    assert "not allowed" in refusal(claims("ann@example.org"))
    monkeypatch.setenv("TREE_OR_NOT_ALLOWED", "*")
    assert refusal(claims("ann@example.org")) is None
    assert refusal(claims(None, None)) is None
    assert refusal(claims("ann@example.org", None)) is None
    assert "not verified" in refusal(claims("ann@example.org", False))
    assert "who you are" in refusal(claims("ann@example.org", sub=None))


def test_an_account_outlasts_its_address_and_is_not_shared_between_providers():
    assert owner_for(claims("a@example.org")) == owner_for(claims("b@example.org"))
    assert len({owner_for(claims("a@example.org", **other)) for other in ({}, {"sub": "2"}, {"iss": "x"})}) == 3


ENTRA = {"iss": "https://login.microsoftonline.com/9188040d/v2.0", "sub": "AAAb", "tid": "9188040d"}
OKTA = {"iss": "https://example.okta.com", "sub": "00u1", "email": "ann@example.org"}
GOOGLE = {"iss": "https://accounts.google.com", "sub": "1076", "email": "ann@example.org", "email_verified": True}


@pytest.mark.parametrize(
    ("person", "words"),
    [
        (ENTRA | {"email": "ann@example.org"}, "tid=9188040d for your whole organisation"),
        (ENTRA | {"email": "kim@gmail.com"}, "does not confirm"),
        (ENTRA | {"email": "ann@example.org", "xms_edov": False}, "does not confirm"),
        (ENTRA | {"email": "ann@example.org", "xms_edov": "0"}, "does not confirm"),
        (ENTRA | {"email": "ann@example.org", "xms_edov": True}, None),
        (ENTRA | {"email": "ann@example.org", "xms_edov": "1"}, None),
        (ENTRA | {"email": "ann@other.org", "xms_edov": True}, "not allowed"),
        (ENTRA | {"preferred_username": "ann@example.org", "xms_edov": True}, "no e-mail address"),
        (ENTRA | {"upn": "ann@example.org"}, "sub=AAAb for you alone"),
        ({"iss": ENTRA["iss"], "sub": "1", "email": "ann@example.org"}, "does not confirm"),
        (ENTRA | {"tid": "72f988bf"}, None),
        (ENTRA | {"email": "ann@tid=72f988bf", "xms_edov": True}, "not allowed"),
        (ENTRA | {"sub": "Known"}, None),
        (ENTRA | {"sub": "known"}, "no e-mail address"),
        (OKTA | {"iss": "https://another.okta.com"}, "does not say"),
        (OKTA | {"email": None, "preferred_username": "ann@example.org"}, "no e-mail address"),
        (OKTA, None),
        (OKTA | {"email_verified": False}, "not verified"),
        (GOOGLE | {"hd": "example.org"}, None),
        (GOOGLE, "personal Google account"),
        (GOOGLE | {"hd": "other.org"}, "personal Google account"),
        (GOOGLE | {"email": "kim@gmail.com"}, None),
        (GOOGLE | {"email": "eve@other.org", "preferred_username": "ann@example.org"}, "not allowed"),
    ],
)
def test_each_providers_claims(monkeypatch, person, words):
    monkeypatch.setenv("TREE_OR_NOT_ALLOWED", "example.org kim@gmail.com sub=Known tid=72F988BF")
    monkeypatch.setenv("TREE_OR_NOT_TRUSTED_ISSUERS", f"{ENTRA['iss']}, {OKTA['iss']}/")
    assert words in refusal(person) if words else refusal(person) is None


def test_signing_out_ends_every_sign_in_of_that_browser_and_no_other(store):
    result, table = private_result()
    link = store.import_run(result, table_bytes(table), "Private", ann := owner_for(OKTA)).link
    for sign_in, browser in (("first", "laptop"), ("second", "laptop"), ("third", "phone")):
        store.sign_ins.note(sign_in, browser)
    first, third = RunHandle(store, link, ann, "first"), RunHandle(store, link, ann, "third")
    assert len(first.table().frame) == len(table.frame)
    store.sign_ins.end("second", "laptop")
    for action in (first.table, lambda: first.set_choices(questions=2)):
        with pytest.raises(InputError):
            action()
    assert (first.run().owned, third.run().owned) == (False, True)


def test_a_revoked_link_leads_its_owner_alone_to_the_new_one(store):
    old = store.import_run(private_result()[0], None, "Private", "ann")
    store.revoke_link(old, "ann")
    newest = store.revoke_link(old, "ann")
    assert (store.open(old.link, "ann").link, store.open(old.link, "bob")) == (newest, None)
    assert not store.opens_for_accounts(old.link)
