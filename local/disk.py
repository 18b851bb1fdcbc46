"""Keeps the logs from filling the disk, and tells when something else has."""

import os
from contextlib import suppress
from pathlib import Path

LOG_BYTES = 10_000_000

# A service that finds no room may give some back as it fails.
_LEAST_FREE_BYTES = 50_000_000


def read_end(log: Path, size: int) -> bytes:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read(size)


def trim(log: Path) -> None:
    """Moves a long log's end to `NAME.1`. Its writer appends, so it need not open it again."""
    with suppress(OSError):
        if log.stat().st_size > LOG_BYTES:
            end = read_end(log, LOG_BYTES)
            os.truncate(log, 0)
            log.with_name(f"{log.name}.1").write_bytes(end)


def is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    is_out_of_files = disk.f_files > 0 and disk.f_favail == 0
    return disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES or is_out_of_files
