"""A feed as it was published: which members it has, and how each table is to be read."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from gtfsrules.errors import FeedError
from gtfsrules.feed.encoding import (
    Guess,
    check_encoding_name,
    guess_encoding,
    is_utf8,
    legacy_name,
    wide_encoding,
)
from gtfsrules.feed.geojson import Locations
from gtfsrules.feed.layout import HEAD_BYTES, Layout, read_layout
from gtfsrules.feed.members import CHUNK_BYTES, Member, list_members
from gtfsrules.feed.source import HastyReadError, Source, read_head, utf8_chunks
from gtfsrules.gtfs import spec

BLOCK_BYTES = CHUNK_BYTES
# Checking a table before reading it costs one more pass, which only large tables feel.
HASTY_FROM_BYTES = 4 << 20


class Feed:
    def __init__(self, path: Path, encoding: str | None = None, hasty: bool = False) -> None:
        if encoding:
            check_encoding_name(encoding)
        self.path = path
        self.repairs: list[str] = []
        self.guess: Guess | None = None
        self._encoding, self._hasty = encoding, hasty
        self.sources: dict[str, Source] = {}
        self._is_utf8: dict[str, bool] = {}
        self.members = self._arrange(list_members(path))

    def layout(self, name: str) -> Layout:
        """A table's layout, without settling its encoding. Only names in ASCII are sure to be right."""
        if name == spec.LOCATIONS:
            return Locations.layout()
        return self._layout(name, self._wide_encoding(name) or "utf-8")

    def first_words(self, name: str) -> list[str]:
        """What would be the column names of a member that cannot be read as a table."""
        return re.findall(
            r"\w+", next(self.members[name].chunks(4096), b"").decode("latin-1").partition("\n")[0]
        )

    def source(self, name: str) -> Source:
        if name not in self.sources:
            self.sources[name] = self.locations.source() if name == spec.LOCATIONS else self._open(name)
        return self.sources[name]

    @cached_property
    def locations(self) -> Locations:
        return Locations(self.members[spec.LOCATIONS])

    def verify(self, name: str) -> None:
        """For a member that was never read to its end: its CRC, and an encoding taken on trust."""
        if not self._reads_as_utf8(name):
            if name in self.sources and self.sources[name].hasty:
                raise HastyReadError
            for _ in self.members[name].chunks():
                pass

    def _open(self, name: str) -> Source:
        member = self.members[name]
        encoding = self._wide_encoding(name)
        hasty = self._hasty and not encoding and member.size >= HASTY_FROM_BYTES and name not in self._is_utf8
        if hasty and not is_utf8([read_head(member.chunks(HEAD_BYTES))]):
            hasty = False
        if not encoding:
            encoding = "utf-8" if hasty or self._reads_as_utf8(name) else self._legacy_encoding(name)
        layout = self._layout(name, encoding)
        if encoding != "utf-8":
            layout.repairs.insert(0, f"{encoding} became UTF-8")
        return Source(member, encoding, layout, hasty, BLOCK_BYTES)

    def _layout(self, name: str, encoding: str) -> Layout:
        head = read_head(utf8_chunks(self.members[name], encoding, HEAD_BYTES))
        return read_layout(name, head, spec.TABLES.get(name, spec.ALL_FIELDS), to_commas=name in spec.TABLES)

    def _wide_encoding(self, name: str) -> str | None:
        return wide_encoding(next(self.members[name].chunks(16), b""))

    def _reads_as_utf8(self, name: str) -> bool:
        if name not in self._is_utf8:
            self._is_utf8[name] = is_utf8(self.members[name].chunks())
        return self._is_utf8[name]

    def _legacy_encoding(self, first: str) -> str:
        if self._encoding:
            return legacy_name(self._encoding)
        if not self.guess:
            tables = [name for name in self.members if name == first or name in spec.TABLES]
            legacy = [
                name for name in tables if not self._wide_encoding(name) and not self._reads_as_utf8(name)
            ]
            # Stop names make the best examples.
            legacy.sort(key=lambda name: name != spec.STOPS)
            self.guess = guess_encoding(self.members[name] for name in legacy)
        return self.guess.encoding

    def _arrange(self, found: list[Member]) -> dict[str, Member]:
        """The members by the names that the output gives them."""
        kept = [member for member in found if not _is_mac_debris(member.name)]
        if len(kept) < len(found):
            self.repairs.append(f"macOS debris was dropped ({len(found) - len(kept)} of the files)")
        folder = self._feed_folder(kept)
        if folder:
            self.repairs.append(f"the feed was moved from {folder} to the root")
        at_the_root = {member.name for member in kept if "/" not in member.name}
        members: dict[str, Member] = {}
        for member in kept:
            name = member.name.removeprefix(folder)
            if name not in spec.TABLES and (proper := name.strip().lower()) in spec.TABLES:
                self.repairs.append(f"{name} was renamed to {proper}")
                name = proper
            elif name in at_the_root and name not in spec.TABLES:
                name = member.name
            if name in members:
                raise FeedError(f"{self.path}: holds {name} twice. Remove the one that is not meant.")
            members[name] = replace(member, name=name)
        return members

    def _feed_folder(self, members: list[Member]) -> str:
        """The folder that holds the tables, with its slash; blank for the root."""
        places = [member.name.rpartition("/") for member in members]
        tables = Counter(folder + slash for folder, slash, name in places if name.lower() in spec.TABLES)
        if not tables:
            folders = {folder + slash for folder, slash, _ in places}
            return folders.pop() if len(folders) == 1 else ""
        (best, most), *others = tables.most_common()
        # A stray copy of a table or two is just a member.
        if rivals := [folder for folder, count in others if count >= min(most, 3)]:
            raise FeedError(
                f"{self.path}: holds two feeds, in {best or 'the root'} and in {rivals[0] or 'the root'}. "
                "Unpack it, and give one feed's folder."
            )
        return best


def _is_mac_debris(name: str) -> bool:
    path = PurePosixPath(name)
    return "__MACOSX" in path.parts or path.name.startswith("._")
