"""Files that hold secrets."""

import os
import secrets
import tempfile
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Writes a file that only its owner can read, and that nobody sees half written."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(descriptor)
    os.replace(draft, path)


def remembered_secret(path: Path) -> str:
    """The secret in `path`, which is generated the first time."""
    if not path.exists():
        write_private(path, secrets.token_hex(24))
    return path.read_text().strip()


def private_folder(path: Path) -> Path:
    """Only its owner can enter it, whatever its mode was before."""
    path.mkdir(parents=True, exist_ok=True)
    path.chmod(0o700)
    return path
