"""The files of a zip or folder, as streams of bytes."""

import os
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from zlib_ng import zlib_ng

from gtfsrules import limits
from gtfsrules.errors import FeedError

CHUNK_BYTES = 1 << 18
_DEFLATE64 = 9
_FETCH_AGAIN = "Download or export the feed again."


class Readable(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]: ...


@dataclass(frozen=True)
class InMemory:
    name: str
    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        return (self.data[start : start + size] for start in range(0, len(self.data), size))


@dataclass(frozen=True)
class Member:
    """A file of a folder, or with `info` a member of the zip at `path`."""

    name: str
    path: Path
    size: int
    info: zipfile.ZipInfo | None = None

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        """At most `size` bytes at a time. A member that is read to its end has its CRC checked."""
        try:
            if self.info:
                yield from self._checked(self.info, size)
            else:
                with self.path.open("rb") as file:
                    yield from iter(partial(file.read, size), b"")
        except OSError as error:
            raise FeedError(f"{self.name}: cannot be read: {error.strerror or error}.") from None

    def stored_chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        """The bytes as the zip holds them, still compressed."""
        assert self.info
        with self.path.open("rb") as file:
            file.seek(self.info.header_offset)
            header = file.read(30)
            if len(header) < 30 or not header.startswith(b"PK\x03\x04"):
                raise self._damaged("its header is missing")
            file.seek(sum(struct.unpack("<HH", header[26:])), os.SEEK_CUR)
            left = self.info.compress_size
            while chunk := file.read(min(size, left)):
                left -= len(chunk)
                yield chunk

    def _checked(self, info: zipfile.ZipInfo, size: int) -> Iterator[bytes]:
        crc = length = 0
        try:
            for chunk in filter(None, self._expanded(info, size)):
                crc, length = zlib_ng.crc32(chunk, crc), length + len(chunk)
                if length > self.size:
                    raise self._damaged("it is larger than the zip says")
                yield chunk
        except (FeedError, OSError):
            raise
        except Exception as error:  # each decompressor has error types of its own
            raise self._damaged(str(error)) from None
        if (crc, length) != (info.CRC, self.size):
            raise self._damaged("bad CRC")

    def _expanded(self, info: zipfile.ZipInfo, size: int) -> Iterator[bytes]:
        if info.compress_type == zipfile.ZIP_DEFLATED:
            # zipfile would use zlib, which takes three times as long.
            inflater = zlib_ng.decompressobj(-15)
            for chunk in self.stored_chunks():
                yield inflater.decompress(chunk, size)
                while inflater.unconsumed_tail and not inflater.eof:
                    yield inflater.decompress(inflater.unconsumed_tail, size)
            yield inflater.flush()
        elif info.compress_type == _DEFLATE64:
            import inflate64

            # This inflater has no output limit, so it gets little at a time.
            inflate, pending = inflate64.Inflater().inflate, b""
            for chunk in self.stored_chunks(2048):
                pending += inflate(chunk)
                if len(pending) >= size:
                    yield from InMemory(self.name, pending).chunks(size)
                    pending = b""
            yield pending
        else:
            with zipfile.ZipFile(self.path) as archive, archive.open(info) as file:
                yield from iter(partial(file.read, size), b"")

    def _damaged(self, cause: str) -> FeedError:
        return FeedError(f"{self.name}: this member of {self.path.name} is damaged ({cause}). {_FETCH_AGAIN}")


def list_members(path: Path) -> list[Member]:
    try:
        members = _folder_members(path) if path.is_dir() else _zip_members(path)
    except OSError as error:
        raise FeedError(
            f"{path}: cannot be read: {error.strerror or error}. Give a zip or a folder."
        ) from None
    if len(members) > limits.MEMBERS:
        raise FeedError(f"{path}: has more than {limits.MEMBERS:,} files, which is the limit for a feed.")
    return members


def _folder_members(folder: Path) -> list[Member]:
    members: list[Member] = []
    root = folder.resolve()
    for parent, subfolders, names in os.walk(root, onerror=_raise):
        # A feed kept under version control is not published with its history.
        subfolders[:] = sorted(set(subfolders) - {".git", ".hg", ".svn"})
        for path in (Path(parent, name) for name in sorted(names)):
            name = path.relative_to(root).as_posix()
            if not path.is_file() or re.search("[\ud800-\udfff]", name):
                raise FeedError(f"{folder / name}: is no plain file with a UTF-8 name. Rename or remove it.")
            if not path.resolve().is_relative_to(root):
                raise FeedError(f"{folder / name}: is a link out of the feed's folder. Copy the file in.")
            members.append(Member(name, path, path.stat().st_size))
        if len(members) > limits.MEMBERS:
            break
    return members


def _raise(error: OSError) -> None:
    raise error


def _zip_members(path: Path) -> list[Member]:
    if path.exists() and not path.is_file():
        raise FeedError(f"{path}: a zip cannot be read from a pipe or device. Save it to a file first.")
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise FeedError(f"{path}: {_why_not_a_zip(path)}") from None
    for info in entries:
        if info.flag_bits & 1:
            raise FeedError(f"{path}: {info.filename} is encrypted. Unpack the zip, and give the folder.")
    _check_expansion(path, entries)
    return [Member(_name_of(info), path.resolve(), info.file_size, info) for info in entries]


def _name_of(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")
    # Many zip programs write UTF-8 names without the flag that says so.
    with suppress(UnicodeError):
        return name if info.flag_bits & 0x800 else name.encode("cp437").decode()
    return name


def _check_expansion(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    sizes = [(info.filename, info.file_size, info.compress_size) for info in entries]
    sizes.append(("the whole zip", sum(info.file_size for info in entries), path.stat().st_size))
    for name, size, packed in sizes:
        if size > min(max(limits.EXPANSION_FREE_BYTES, packed * limits.EXPANSION), limits.MEMBER_BYTES):
            raise FeedError(
                f"{path}: {name} expands from {packed:,} to {size:,} bytes. The limit is "
                f"{limits.EXPANSION} times, and {limits.MEMBER_BYTES >> 30} GiB. "
                "If you trust the zip, unpack it and give the folder."
            )


def _why_not_a_zip(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(512)
    if start.startswith(b"PK"):
        return f"the zip is truncated or damaged: its directory is missing. {_FETCH_AGAIN}"
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return "this is a web page (HTML or XML), not a zip. Check the address that it was downloaded from."
    if not start:
        return f"the file is empty, not a zip. {_FETCH_AGAIN}"
    return "this is not a zip. Give a GTFS zip, or a folder of its tables."
