"""The wheel holds the whole dashboard, and asks for every library that it needs."""

import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from ndt_core.ui.data.page import SAMPLES
from tests import support
from tests.ui.driver import Server, choose, go, new_page


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=support.ROOT, check=True
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    # Numba takes the checkout's compiled kernels if the sources bear the same dates. Compiling takes half a minute.
    for kernel in (support.ROOT / "ndt_core").rglob("*.nb[ic]"):
        source = kernel.parent.parent / f"{kernel.name.partition('.')[0]}.py"
        if (installed := folder / "site" / source.relative_to(support.ROOT)).exists():
            shutil.copystat(source, installed)
            (cache := installed.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(kernel, cache)
    return folder / "site"


def needed_by(package, extra, found):
    """Adds to `found` the installed packages that a plain install of this one brings, by name and extra."""
    for needed in map(Requirement, package.requires or ()):
        if needed.marker is None or needed.marker.evaluate({"extra": extra}):
            for key in {(needed.name, each) for each in ("", *needed.extras)} - found.keys():
                found[key] = distribution(needed.name)
                needed_by(found[key], key[1], found)
    return found


@pytest.fixture(scope="module")
def python(site):
    """The Python of an environment that holds the wheel and what it asks for, and nothing of the `dev` extra."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home := site.parent / "plain"], check=True)
    (libraries,) = home.glob("lib/python*/site-packages")
    for package in needed_by(PathDistribution(next(site.glob("*.dist-info"))), "", {}).values():
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (libraries / top).exists():
                (libraries / top).symlink_to(package.locate_file(top))
    (libraries / "wheel.pth").write_text(str(site))
    return str(home / "bin/python")


def test_a_plain_install_has_what_sign_in_imports(python, tmp_path):
    def imports(module):
        return subprocess.run([python, "-I", "-c", f"import {module}"], cwd=tmp_path).returncode == 0

    assert imports("authlib.integrations.starlette_client")
    assert not imports("oidc_provider_mock")


def test_every_library_that_make_installs_is_locked(site):
    lines = (support.ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    locked = {canonicalize_name(pin.name): pin.specifier for pin in pins}
    libraries = needed_by(PathDistribution(next(site.glob("*.dist-info"))), "dev", {}).values()
    versions = {canonicalize_name(library.name): library.version for library in libraries}
    versions.pop("tree-or-not", None)
    if Path(sys.prefix).name != ".venv":
        pytest.skip("This is not the environment that `make test` sets up from the lock")
    assert [name for name, version in versions.items() if version not in locked.get(name, ())] == [], "run `make lock`"


def test_nothing_but_the_package_lands_in_site_packages(site):
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"ndt_core"}
    for name in (".streamlit/config.toml", *(f"sample_data/{sample.file}" for sample in SAMPLES.values())):
        assert (site / "ndt_core/_app" / name).is_file()


def test_it_serves_every_page_outside_the_checkout(site, python, browser, tmp_path):
    start = f"import ndt_core.cli as cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    with closing(Server(tmp_path, (python, "-I", "-c", start))) as server:
        page = new_page(browser)
        page.goto(server.url)
        choose(page, "Or try a sample", "Penguins")
        expect(page.get_by_text("344 rows and 8 columns")).to_be_visible()
        for title, sign in (
            ("Results",) * 2,
            ("Trees",) * 2,
            ("Predict",) * 2,
            ("Runs", "Your runs"),
            ("Method", "How"),
        ):
            go(page, title, sign)
        assert page.faults == []
