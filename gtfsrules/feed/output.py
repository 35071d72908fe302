"""Writing a zip or folder that appears whole or not at all."""

import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple, Protocol

from zlib_ng import zlib_ng

from gtfsrules.errors import OutputError
from gtfsrules.feed.members import Member, Readable

# Quotes make false matches, so for a table that is full of them a longer search pays: 11% smaller.
_LEVEL, _LEVEL_IF_QUOTED = 3, 4
_FINAL_DEFLATE_BLOCK = b"\x03\x00"


class Piece(NamedTuple):
    """A stretch of a member. Deflated pieces end on a byte and share nothing, so they can be joined."""

    data: bytes
    size: int
    crc: int


def make_piece(data: bytes, deflate: bool, quoted: bool = False) -> Piece:
    if not deflate:
        return Piece(data, len(data), 0)
    deflater = zlib_ng.compressobj(_LEVEL_IF_QUOTED if quoted else _LEVEL, zlib_ng.DEFLATED, -15)
    return Piece(
        deflater.compress(data) + deflater.flush(zlib_ng.Z_SYNC_FLUSH), len(data), zlib_ng.crc32(data)
    )


class Writer(Protocol):
    def copy(self, file: Readable) -> None: ...

    def write(self, name: str, pieces: Iterable[Piece], size: int) -> None: ...


def is_zip_target(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def check_outside(target: Path, feed: Path) -> None:
    same = target.exists() and feed.exists() and target.samefile(feed)
    if same or target.resolve().is_relative_to(feed.resolve()):
        raise OutputError(
            f"{target}: is the input, or inside it. The input is never written to: pick another path."
        )


def check_target(target: Path, feed: Path) -> None:
    with os_errors_of(target):
        check_outside(target, feed)
        if str(target) == "-":
            raise OutputError("A feed cannot go to standard output. Name a .zip file, or a folder.")
        if target.is_dir():
            if any(target.iterdir()):
                raise OutputError(
                    f"{target}: the folder is not empty. Name a new or empty folder, or a .zip file."
                )
        elif target.exists() and not (is_zip_target(target) and target.is_file()):
            raise OutputError(
                f"{target}: exists, and is no .zip file. Name a .zip file, or a new or empty folder."
            )


@contextmanager
def os_errors_of(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written: {error.strerror or error}. "
            "Check its folder, permissions and free space."
        ) from None


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to fill, which takes the target's place in one step if the block ends well."""
    with os_errors_of(target):
        final = target.resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        partial = final.with_name(f".{final.name[:100]}.{os.urandom(6).hex()}.partial")
        try:
            yield partial
            if final.exists():
                shutil.copymode(final, partial)
            if os.name == "nt" and final.is_dir():
                final.rmdir()
            partial.replace(final)
        finally:
            if partial.is_dir():
                shutil.rmtree(partial, ignore_errors=True)
            else:
                partial.unlink(missing_ok=True)


@contextmanager
def open_writer(path: Path, as_zip: bool, threads: int) -> Iterator[Writer]:
    if as_zip:
        with path.open("xb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                yield _ZipWriter(archive, threads)
            file.flush()
            os.fsync(file.fileno())
    else:
        path.mkdir()
        yield _FolderWriter(path)


class _FolderWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def copy(self, file: Readable) -> None:
        self.write(file.name, (make_piece(chunk, deflate=False) for chunk in file.chunks()), file.size)

    def write(self, name: str, pieces: Iterable[Piece], size: int) -> None:
        if ".." in PurePosixPath(name).parts or PureWindowsPath(name).anchor:
            raise OutputError(
                f"The member {name} would land outside the output folder. Remove it with drop_files."
            )
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.writelines(piece.data for piece in pieces)


class _ZipWriter:
    """zipfile cannot take data that is compressed already. This is the one use of its internals."""

    def __init__(self, archive: zipfile.ZipFile, threads: int) -> None:
        assert archive.fp
        self._archive, self._file, self._threads = archive, archive.fp, threads

    def copy(self, file: Readable) -> None:
        if isinstance(file, Member) and file.info and file.info.compress_type == zipfile.ZIP_DEFLATED:
            with self._entry(file.name, file.size) as info:
                info.CRC = file.info.CRC
                self._file.writelines(file.stored_chunks())
        else:
            self.write(file.name, self._deflated(file.chunks()), file.size)

    def write(self, name: str, pieces: Iterable[Piece], size: int) -> None:
        with self._entry(name, size) as info:
            for piece in pieces:
                info.CRC = zlib_ng.crc32_combine(info.CRC, piece.crc, piece.size)
                self._file.write(piece.data)
            self._file.write(_FINAL_DEFLATE_BLOCK)

    def _deflated(self, chunks: Iterator[bytes]) -> Iterator[Piece]:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self._threads) as pool:
            while batch := list(islice(chunks, 8 * self._threads)):
                yield from pool.map(make_piece, batch, [True] * len(batch))

    @contextmanager
    def _entry(self, name: str, size: int) -> Iterator[zipfile.ZipInfo]:
        # The date, system and mode are fixed, so that equal feeds are equal zips.
        info = zipfile.ZipInfo(name, (1980, 1, 1, 0, 0, 0))
        info.create_system, info.external_attr = 3, 0o100644 << 16
        info.compress_type = zipfile.ZIP_DEFLATED
        info.file_size, info.compress_size, info.CRC = size, 0, 0
        info.header_offset = self._file.tell()
        zip64 = size * 1.05 > zipfile.ZIP64_LIMIT
        self._file.write(info.FileHeader(zip64))
        start = self._file.tell()
        yield info
        end = self._file.tell()
        info.compress_size = end - start
        self._file.seek(info.header_offset)
        self._file.write(info.FileHeader(zip64))
        self._file.seek(end)
        self._archive.filelist.append(info)
        self._archive.start_dir = end
