"""Loopback ports for the local services."""

import random
import socket
from pathlib import Path

LOOPBACK = "127.0.0.1"

# Below the range that outgoing connections draw from, or one could take a restarting server's port.
_CANDIDATES = range(10_000, 32_000)
_handed_out: set[int] = set()


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0


def free_port() -> int:
    while True:
        port = random.SystemRandom().choice(_CANDIDATES)
        if port not in _handed_out and is_free(port):
            _handed_out.add(port)
            return port


def remembered_port(memo: Path) -> int:
    """The port noted in `memo` if it is still free, else a new one, which is then noted."""
    noted = memo.read_text() if memo.exists() else ""
    port = int(noted) if noted.isdecimal() and is_free(int(noted)) else free_port()
    _handed_out.add(port)
    if str(port) != noted:
        memo.write_text(str(port))
    return port
