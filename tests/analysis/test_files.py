import errno
import os
from pathlib import Path

import pytest

from bcsl_core import InputError
from bcsl_core.analysis.files import write_files

OLD = {"a.csv": b"old a", "b.csv": b"old b"}
NEW = {"a.csv": b"new a", "b.csv": b"new b", "more/c.svg": b"new c"}


def contents(folder):
    paths = folder.rglob("*")
    return {p.relative_to(folder).as_posix(): p.is_file() and p.read_bytes() for p in paths}


def fail_on_call(monkeypatch, owner, name, number, error):
    original, calls = getattr(owner, name), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            raise error
        return original(*arguments)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_full_disk_or_ctrl_c_leaves_the_earlier_files(
    tmp_path, monkeypatch, number, error, raised
):
    write_files(tmp_path, OLD)
    fail_on_call(monkeypatch, os, "fsync", number, error)
    with pytest.raises(raised):
        write_files(tmp_path, NEW)
    assert contents(tmp_path) == OLD


def test_a_failure_leaves_no_new_folder(tmp_path, monkeypatch):
    fail_on_call(monkeypatch, os, "fsync", 3, OSError(errno.ENOSPC, "No space left"))
    with pytest.raises(InputError, match="No space left"):
        write_files(tmp_path / "new" / "deeper", NEW)
    assert contents(tmp_path) == {}


def test_ctrl_c_while_renaming_does_not_mix_old_with_new(tmp_path, monkeypatch):
    write_files(tmp_path, OLD)
    fail_on_call(monkeypatch, Path, "replace", 2, KeyboardInterrupt())
    write_files(tmp_path, NEW)
    assert contents(tmp_path) == NEW | {"more": False}


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_a_private_file_stays_private(tmp_path):
    write_files(tmp_path, OLD)
    (tmp_path / "a.csv").chmod(0o600)
    write_files(tmp_path, NEW)
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


def test_a_file_that_another_program_holds_stops_every_replacement(tmp_path, monkeypatch):
    write_files(tmp_path, OLD)
    original = Path.open

    def as_on_windows(path, mode="r", *rest, **options):
        if path.name == "b.csv" and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return original(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(InputError, match=r"b\.csv is read-only, or open in another program"):
        write_files(tmp_path, NEW)
    assert contents(tmp_path) == OLD
