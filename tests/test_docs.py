"""The examples in the README and the docs run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest

from ndt_core import limits
from tests import support

PAGES = [support.ROOT / "README.md", *sorted((support.ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:]
        for line in lines
        if re.match("tree-or-not (run|inspect|predict|evaluate)", line)
    ]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p) or blocks(p, "python")], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(support.ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    printed = []
    for command in commands(page):
        done = support.call_command(*command)
        assert done.returncode == 0, done.stderr
        printed += done.stdout.split()
    for line in "".join(blocks(page, "text")).splitlines() if printed else ():
        assert line in " ".join(printed)
    for block in blocks(page, "python"):
        exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_limit_is_stated_with_its_default():
    lines = [line for page in PAGES for line in page.read_text(encoding="utf-8").splitlines()]
    for name, default in limits.DEFAULTS.items():
        assert any(f"`TREE_OR_NOT_{name}`" in line and f"| {default:,}" in line for line in lines), name
