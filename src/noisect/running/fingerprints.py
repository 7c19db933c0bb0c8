"""Salted hashes of secrets, by which a later report finds them without being told them."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from noisect.running.secret_text import Span, values_at_hand

_FILE = "fingerprints.json"
# Enough that nothing in a report matches by chance, and too few to single out a strong secret.
_HASH_BYTES = 5


class Fingerprints:
    """Those of the secrets at hand, and those that earlier runs kept in a journal's folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE
        self._hashes: set[tuple[int, str]] = set()  # each with the length of its secret
        try:
            kept = json.loads(self._path.read_text())
            self._salt = str(kept["salt"])
            self._hashes = {(int(length), str(digest)) for length, digest in kept["hashes"]}
        except (OSError, LookupError, TypeError, ValueError):
            self._salt = secrets.token_hex()
        self.add(values_at_hand())

    def add(self, values: Iterable[str]) -> None:
        for value in values:
            in_url = quote(value, safe="", errors="replace")
            in_json, in_shell = json.dumps(value)[1:-1], value.replace("'", "'\"'\"'")
            self._hashes |= set(map(self._hash, [value, in_url, in_json, in_shell]))

    def keep(self) -> None:
        if self._hashes:
            draft = self._path.with_suffix(".new")
            draft.write_text(json.dumps({"salt": self._salt, "hashes": sorted(self._hashes)}))
            draft.replace(self._path)

    def spans(self, text: str) -> Iterator[Span]:
        for length in {length for length, _ in self._hashes}:
            for start in range(len(text) - length + 1):
                if self._hash(text[start : start + length]) in self._hashes:
                    yield start, start + length

    def _hash(self, value: str) -> tuple[int, str]:
        salted = (self._salt + value).encode(errors="replace")
        return len(value), hashlib.blake2b(salted, digest_size=_HASH_BYTES).hexdigest()
