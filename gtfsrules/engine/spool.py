"""Where a large table's blocks keep what they cannot keep in memory."""

import os
import pickle
from pathlib import Path
from typing import Any, NamedTuple

from gtfsrules.feed.output import os_errors_of


class Extent(NamedTuple):
    path: Path
    offset: int
    size: int


Blob = Extent | bytes


class Spool(NamedTuple):
    """With no folder, blobs stay in memory. Each process appends to a file of its own."""

    folder: Path | None

    def put(self, data: bytes) -> Blob:
        if not self.folder or len(data) < 200:
            return data
        path = self.folder / str(os.getpid())
        with os_errors_of(f"The temporary folder {self.folder.parent} (TMPDIR)"), path.open("ab") as file:
            extent = Extent(path, file.tell(), len(data))
            file.write(data)
        return extent

    def dump(self, value: object) -> Blob:
        return self.put(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def read(blob: Blob) -> bytes:
    if isinstance(blob, bytes):
        return blob
    with blob.path.open("rb", buffering=0) as file:
        file.seek(blob.offset)
        return file.read(blob.size)


def load(blob: Blob) -> Any:
    return pickle.loads(read(blob))
