"""Finding rule files, and the files that they name. Neither may lie outside the allowed folders."""

import posixpath
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from gtfsrules import limits
from gtfsrules.errors import FeedError, RuleError
from gtfsrules.feed.encoding import wide_encoding
from gtfsrules.feed.members import InMemory, Member, Readable, list_members

_SUFFIXES = (".yaml", ".yml")


class RuleFile(NamedTuple):
    path: str
    text: str
    # Takes a path as the rule file writes it. Raises ValueError.
    read_beside: Callable[[str], Readable]
    on_disk: set[Path]  # it, and what has been read beside it


def find_rule_files(path: Path) -> Iterator[RuleFile]:
    try:
        if path.is_dir():
            found = [_from_disk(file, path) for file in sorted(path.iterdir()) if _is_rule_file(file.name)]
        elif path.suffix.lower() == ".zip":
            found = _from_zip(path)
        else:
            found = [_from_disk(path, path.resolve().parent)]
    except OSError as error:
        raise RuleError(
            f"{error.filename or path}: cannot be read: {error.strerror}. "
            "Give a YAML file, a folder or a zip."
        ) from None
    except (FeedError, ValueError) as error:
        raise RuleError(str(error)) from None
    if not found:
        raise RuleError(f"{path}: holds no *.yaml or *.yml file.")
    yield from found


def _is_rule_file(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES) and not posixpath.basename(name).startswith(".")


def _from_disk(path: Path, folder: Path) -> RuleFile:
    def confined(file: Path, typed: str) -> Path:
        real = file.resolve()
        if not (real.is_relative_to(folder.resolve()) or real.is_relative_to(Path.cwd().resolve())):
            raise ValueError(
                f"{typed} is outside the rule file's folder and the working directory. Copy it in."
            )
        return real

    def read_beside(typed: str) -> Readable:
        try:
            real = confined(path.parent / typed.replace("\\", "/"), typed)
            if not real.is_file():
                raise ValueError(f"There is no file {typed}. Paths are relative to the rule file.")
            on_disk.add(real)
            return _loaded(Member(typed, real, real.stat().st_size))
        except (OSError, RuntimeError) as error:
            raise ValueError(f"{typed} cannot be read: {error}") from None

    on_disk = {confined(path, str(path))}
    with path.open("rb") as file:
        data = file.read(limits.RULE_FILE_BYTES + 1)
    return RuleFile(path.as_posix(), _decode(path.as_posix(), data), read_beside, on_disk)


def _from_zip(path: Path) -> list[RuleFile]:
    members = {member.name: member for member in list_members(path)}
    names = sorted(name for name in members if _is_rule_file(name))
    folder = min(map(posixpath.dirname, names), key=len, default="")
    if folder and (apart := [name for name in names if not name.startswith(f"{folder}/")]):
        raise ValueError(
            f"{path}: has rule files in {folder} and in {posixpath.dirname(apart[0])}. Zip one folder."
        )

    def read_beside(typed: str) -> Readable:
        member = members.get(posixpath.normpath(posixpath.join(folder, typed)))
        if not member:
            raise ValueError(f"There is no file {typed} in {path.name}. Paths are relative to the rule file.")
        return _loaded(member)

    found = []
    for name in names:
        if posixpath.dirname(name) == folder:
            shown = f"{path.as_posix()}/{name}"
            found.append(
                RuleFile(shown, _decode(shown, _loaded(members[name]).data), read_beside, {path.resolve()})
            )
    return found


def _loaded(file: Readable) -> InMemory:
    if file.size > limits.SIDE_FILE_BYTES:
        raise ValueError(f"{file.name} is larger than the limit of {limits.SIDE_FILE_BYTES >> 20} MiB.")
    return InMemory(file.name, b"".join(file.chunks()))


def _decode(path: str, data: bytes) -> str:
    if len(data) > limits.RULE_FILE_BYTES:
        raise RuleError(
            f"{path}: is larger than the limit of {limits.RULE_FILE_BYTES >> 20} MiB for a rule file. "
            "Put long lists and lookups in files of their own."
        )
    try:
        return data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise RuleError(
            f"{path}:{line}: holds bytes that are not UTF-8. Save the rule file as UTF-8."
        ) from None
