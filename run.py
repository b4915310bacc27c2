"""Set up a private environment in .venv if needed, then start the dashboard or run the tests.

python run.py [options of `bcsl app`]
python run.py test [options of pytest]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirement: str) -> None:
    """Install once, and again whenever the declared dependencies change."""
    declared = b"".join(
        (ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml")
    )
    stamp = ENVIRONMENT / hashlib.sha256(declared + requirement.encode()).hexdigest()
    if stamp.exists():
        return
    print("Installing into .venv. This happens once and takes a minute or two.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")  # as `python -m venv` does
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", requirement], cwd=ROOT):
        sys.exit("The installation failed; pip's message above says why.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is what an older Python would run)
        sys.exit("BCSL Studio needs Python 3.11 or later: https://www.python.org/downloads/")
    if arguments[:1] == ["test"]:
        install(".[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install(".")
    try:
        return subprocess.call([PYTHON.with_stem("bcsl"), "app", *arguments], cwd=ROOT)
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
