"""Writing under faults: a full disk, a closed pipe, and nowhere to keep the compiled kernels."""

import errno
import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ndt_core import InputError, cli, kernels
from ndt_core.cli import output
from ndt_core.files import write_together, write_whole
from tests import support

KERNELS_NEED = ("__init__.py", "__init__.pyi", "arrays.py", "kernels.py")


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "report.html").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    for name in ("report.html", "new.html"):
        with pytest.raises(InputError, match=rf'Cannot write ".*{name}": No space left'):
            write_whole(tmp_path / name, b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"report.html": b"old"}


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    file, link = tmp_path / "new folder" / "private.json", tmp_path / "link.json"
    write_whole(file, b"old")
    file.chmod(0o600)
    link.symlink_to(file)
    write_whole(str(link), b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode), link.is_symlink()) == (b"new", 0o600, True)


def test_a_pipe_is_written_to_and_a_folder_is_refused(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, b"rows")
        assert reader.read() == b"rows"
    with pytest.raises(InputError, match="Is a directory"):
        write_whole(tmp_path, b"rows")


@pytest.fixture(params=["full disk", "closed pipe"])
def broken_output(request):
    """A stream that cannot be written to, and the words that name why."""
    if request.param == "full disk":
        if not Path("/dev/full").exists():
            pytest.skip("this system has no /dev/full")
        descriptor, words = os.open("/dev/full", os.O_WRONLY), "Free some space"
    else:
        reader, descriptor = os.pipe()
        os.close(reader)
        words = "the program that was reading it has stopped"
    with os.fdopen(descriptor, "w") as stream:  # closing it would raise if anything were left to flush
        yield stream, words


@pytest.mark.parametrize("show", [output.show, output.show_json, lambda text: output.show_bytes(text.encode())])
def test_output_that_cannot_be_written_gives_a_plain_message(broken_output, show, monkeypatch):
    stream, words = broken_output
    monkeypatch.setattr(sys, "stdout", stream)
    with pytest.raises(InputError, match=words):
        show("rows")


def test_a_command_whose_output_is_cut_exits_2_with_one_line(broken_output, capsys, monkeypatch):
    stream, words = broken_output
    monkeypatch.setattr(sys, "argv", ["tree-or-not", "inspect", str(support.ROOT / "sample_data" / "penguins.csv")])
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="2"):
        patch.setattr(sys, "stdout", stream)
        cli.main()
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


def test_progress_that_cannot_be_shown_stops_nothing(broken_output, capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", broken_output[0])
        output.show("1 of 30 repetitions done", error=True)
    output.show("the verdict")
    assert capsys.readouterr().out == "the verdict\n"


def test_a_kernel_imports_with_a_read_only_install_and_no_home(tmp_path):
    package = tmp_path / "ndt_core"
    package.mkdir()
    for name in KERNELS_NEED:
        shutil.copy(support.ROOT / "ndt_core" / name, package)
    (package / "kernel.py").write_text("from ndt_core.kernels import compiled\n@compiled\ndef double(x): return 2 * x")
    # A file where a folder should be stops even root from writing.
    for blocked in (package / "__pycache__", tmp_path / "no home"):
        blocked.touch()
    environment = {"HOME": str(tmp_path / "no home"), "TMPDIR": str(tmp_path)}
    code = "import numba, ndt_core.kernel; print(ndt_core.kernel.double.stats.cache_path)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.startswith(str(tmp_path / f"tree-or-not-kernels-{os.getuid()}")), done.stderr


def test_kernels_are_never_kept_where_another_user_could_plant_one(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    usual = kernels._private_temporary_folder()
    assert kernels._private_temporary_folder() == usual
    usual.chmod(0o777)
    other = kernels._private_temporary_folder()
    assert (other != usual, stat.S_IMODE(other.stat().st_mode)) == (True, 0o700)


def test_a_kernel_is_compiled_again_when_a_function_that_it_calls_changes(tmp_path):
    (package := tmp_path / "ndt_core" / "toy").mkdir(parents=True)
    for name in KERNELS_NEED:
        shutil.copy(support.ROOT / "ndt_core" / name, package.parent)
    start = "from ndt_core.kernels import compiled\n"
    (package / "caller.py").write_text(start + "from .called import number\n@compiled\ndef ask(): return number()")
    for number in ("1", "22"):
        (package / "called.py").write_text(start + f"@compiled\ndef number(): return {number}")
        command = [sys.executable, "-c", "from ndt_core.toy.caller import ask; print(ask())"]
        assert subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True).stdout.strip() == number


def test_files_that_are_written_together_all_change_or_none_does(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    dead = tmp_path / f".tree-or-not-{10**8}-ab.part"
    alive = tmp_path / f".tree-or-not-{os.getppid()}-ab.part"
    dead.touch(), alive.touch()
    with pytest.raises(InputError, match="Cannot write"):
        write_together([(tmp_path / "a", b"new"), (tmp_path / "b", b"new"), (tmp_path / "a" / "c", b"new")])
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"a": b"old", alive.name: b""}
