import _thread
import os
import secrets
import signal
from contextlib import closing

import pytest
import sqlalchemy as sa
from hypothesis import settings

from ndt_core import analyze
from ndt_core.runs.store import Store
from tests import support

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("TREE_OR_NOT_")]:
    del os.environ[name]
# The test workers already fill the cores. A test of work in parallel asks for it.
os.environ.update(TREE_OR_NOT_WORKERS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_collection_modifyitems(items):
    """The files with browser tests are slow. They go first, so that no worker is left alone with one at the end."""
    slow = {item.path for item in items if "browser" in item.fixturenames}
    items.sort(key=lambda item: item.path not in slow)


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time of their making, which would give the test workers different names for one test."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may touch the developer's own runs."""
    monkeypatch.setenv("TREE_OR_NOT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def postgres_url():
    """A new, empty database."""
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        pytest.skip("PostgreSQL is not running; .ci/run starts one and sets TEST_POSTGRES_URL")
    name, admin = f"test_{secrets.token_hex(6)}", sa.create_engine(server, isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, monkeypatch):
    if request.param == "postgres":
        monkeypatch.setenv("TREE_OR_NOT_DATABASE_URL", request.getfixturevalue("postgres_url"))
    opened = Store()
    with closing(opened.database):
        yield opened


@pytest.fixture(scope="session")
def odd_result():
    return analyze(support.odd_names(), "y", depth=4, repeats=4)


@pytest.fixture
def ctrl_c():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield _thread.interrupt_main
    signal.signal(signal.SIGINT, before)
