"""Write a set of files so that a failure leaves the earlier ones whole, and no new ones."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bcsl_core.errors import InputError, require


def require_writable(folder: Path) -> None:
    """Refuse a hopeless folder before the long work, without creating it."""
    nearest = next(up for up in (folder, *folder.absolute().parents) if os.path.lexists(up))
    require(nearest.is_dir(), f"{nearest} is a file, not a folder. Choose another place to write.")
    require(os.access(nearest, os.W_OK), f"{nearest} is read-only. Choose another folder.")


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put every file on disk under a temporary name, and only then give each its real one."""
    targets = [folder / name for name in files]
    new_folders: set[Path] = set()
    drafts: dict[Path, Path] = {}
    try:
        new_folders = {up for target in targets for up in target.parents if not up.exists()}
        for target, content in zip(targets, files.values(), strict=True):
            _require_replaceable(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = target.with_name(f".{secrets.token_hex(6)}.part")
            _write_draft(drafts[target], content, target)
        try:
            _publish(drafts)
        except KeyboardInterrupt:  # stopping now would mix old files with new
            _publish(drafts)
    except OSError as error:
        raise InputError(
            f"Could not write to {folder}: {error.strerror}. Check that the disk has room and that "
            "no other program has the files open, or choose another folder."
        ) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for path in sorted(new_folders, reverse=True):
            with suppress(OSError):
                path.rmdir()  # succeeds only if nothing was published in it


def _require_replaceable(target: Path) -> None:
    """Windows cannot replace an open or read-only file, and would say so halfway through."""
    require(not target.is_dir(), f"{target} is a folder. Move it, or write elsewhere.")
    try:
        with suppress(FileNotFoundError):
            target.open("r+b").close()
    except PermissionError as error:
        raise InputError(
            f"{target} is read-only, or open in another program. Close it, or write elsewhere."
        ) from error


def _write_draft(draft: Path, content: bytes, target: Path) -> None:
    with draft.open("xb") as file:
        if target.exists():  # a file that was made private stays private
            draft.chmod(target.stat().st_mode)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _publish(drafts: Mapping[Path, Path]) -> None:
    for target, draft in drafts.items():
        if draft.exists():
            draft.replace(target)
