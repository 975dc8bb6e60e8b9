import time

from ndt_core.runs import schema
from ndt_core.runs.drafts import UnlaunchedUpload
from tests.runs.quick import count

DRAFT = UnlaunchedUpload("größe.csv", b"a,b\n\0\xff", '{"target": "b"}')


def test_each_owner_has_one_draft(store):
    assert (store.drafts.load("ann"), store.drafts.save_choices("ann", "{}")) == (None, False)
    assert store.drafts.save("ann", UnlaunchedUpload("old.csv", b"x", "{}"))
    assert store.drafts.save("ann", DRAFT)
    assert (store.drafts.load("ann"), store.drafts.load("bob")) == (DRAFT, None)
    assert store.drafts.save_choices("ann", "[]")
    assert store.drafts.load("ann") == UnlaunchedUpload(DRAFT.file_name, DRAFT.data, "[]")
    store.drafts.delete("ann")
    assert (store.drafts.load("ann"), count(store, schema.draft_files)) == (None, 0)


def test_a_draft_expires(store):
    store.drafts.save("ann", DRAFT)
    with store.database.writing() as connection:
        connection.execute(schema.drafts.update().values(saved_at=time.time() - 25 * 3600))
    store.drafts.save("bob", DRAFT)
    assert (store.drafts.load("ann"), store.drafts.save_choices("ann", "{}")) == (None, False)
    store.remove_expired()
    assert (count(store, schema.draft_files), store.drafts.load("bob")) == (1, DRAFT)


def test_the_oldest_drafts_make_room_and_one_too_big_is_not_kept(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_DRAFTS_MB", "1")
    owners = ("ann", "bob", "cy")
    for owner in owners:
        assert store.drafts.save(owner, UnlaunchedUpload("a.csv", bytes(400_000), "{}"))
    assert not store.drafts.save("cy", UnlaunchedUpload("a.csv", bytes(1_000_001), "{}"))
    assert [store.drafts.load(owner) is not None for owner in owners] == [False, True, False]


def test_claiming_leaves_the_account_with_the_newer_draft(store):
    store.drafts.save("old browser", UnlaunchedUpload("oldest.csv", b"x", "{}"))
    store.drafts.save("account 1", UnlaunchedUpload("old.csv", b"x", "{}"))
    store.drafts.save("browser", DRAFT)
    for browser in ("browser", "old browser", "empty browser"):
        store.move_to_account(browser, "account 1")
        assert (store.drafts.load("account 1"), store.drafts.load(browser)) == (DRAFT, None)
