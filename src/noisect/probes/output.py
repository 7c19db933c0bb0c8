"""A test's output on disk, within a bound."""

from io import BufferedWriter

KEPT_AT_EACH_END = 512 * 1024


class BoundedOutput:
    """Writes the start of the output as it comes, and its end on `finish`."""

    def __init__(self, file: BufferedWriter) -> None:
        self._file = file
        self._size = 0
        self._tail = bytearray()

    def write(self, chunk: bytes) -> None:
        room = max(KEPT_AT_EACH_END - self._size, 0)
        self._size += len(chunk)
        self._file.write(chunk[:room])
        self._file.flush()
        self._tail += chunk[room:]
        del self._tail[:-KEPT_AT_EACH_END]

    def finish(self) -> None:
        if (left_out := self._size - 2 * KEPT_AT_EACH_END) > 0:
            self.remark(f"{left_out:,} bytes left out")
        self._file.write(self._tail)

    def remark(self, text: str) -> None:
        self._file.write(f"\n[noisect: {text}]\n".encode())
