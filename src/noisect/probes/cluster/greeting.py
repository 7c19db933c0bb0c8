"""Telling what kind of server is at the address that was given for a scheduler."""

import socket
from contextlib import suppress
from typing import Literal
from urllib.parse import urlsplit

_GREETING_SECONDS = 2  # A scheduler speaks first, at once, unless it is busy or waits for TLS.
_ANSWER_SECONDS = 10  # as long as we wait to connect
_IN_DASKS_GREETING = b"pickle-protocol"


def protocol_at(address: str) -> Literal["dask", "http", "tls", "other"] | None:
    """What the server seems to speak, or None if it cannot be reached."""
    try:
        parts = urlsplit(f"//{address.rpartition('://')[2]}")
        if not (parts.hostname and parts.port):
            return None
        server = socket.create_connection((parts.hostname, parts.port), _GREETING_SECONDS)
    except (OSError, ValueError):
        return None
    with server, suppress(OSError):
        with suppress(TimeoutError):
            return "dask" if _IN_DASKS_GREETING in server.recv(4096) else "other"
        server.settimeout(_ANSWER_SECONDS)
        server.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
        answer = b""
        with suppress(ConnectionResetError):
            answer = server.recv(4096)
        if _IN_DASKS_GREETING in answer:
            return "dask"
        if answer.startswith(b"HTTP/"):
            return "http"
        if answer[:1] in (b"", b"\x15"):  # It hung up, or sent a TLS alert.
            return "tls"
    return "other"
