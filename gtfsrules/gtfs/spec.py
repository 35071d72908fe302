"""The spec's tables and fields, read from fields.tsv."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

AGENCY = "agency.txt"
STOPS = "stops.txt"
ROUTES = "routes.txt"
TRIPS = "trips.txt"
STOP_TIMES = "stop_times.txt"
CALENDAR = "calendar.txt"
CALENDAR_DATES = "calendar_dates.txt"
FREQUENCIES = "frequencies.txt"
TRANSFERS = "transfers.txt"
PATHWAYS = "pathways.txt"
TRANSLATIONS = "translations.txt"
FEED_INFO = "feed_info.txt"
LOCATIONS = "locations.geojson"

# A feed without a row in each of these is no feed.
ESSENTIAL = (AGENCY, ROUTES, TRIPS, STOP_TIMES)

PLATFORM, STATION, ENTRANCE, NODE, BOARDING_AREA = "01234"
LOCATION_TYPES = {
    PLATFORM: "a stop or platform",
    STATION: "a station",
    ENTRANCE: "an entrance",
    NODE: "a node",
    BOARDING_AREA: "a boarding area",
}

Sort = Literal["text", "time", "date", "number", "color"]


class Field(NamedTuple):
    name: str
    type: str = "Text"
    sort: Sort = "text"  # how values compare
    required: bool = False
    must_exist: bool = False  # the column, even where its cells may be blank
    key: bool = False
    choices: tuple[str, ...] = ()
    blank_means: str = ""
    refers_to: tuple[str, ...] = ()  # table and column


def _sort(type_name: str, choices: tuple[str, ...]) -> Sort:
    if type_name in ("Time", "Local time"):
        return "time"
    if type_name == "Date":
        return "date"
    if type_name == "Color":
        return "color"
    numeric = type_name.lower().endswith(("integer", "float", "itude", "amount"))
    return "number" if numeric or (choices and choices[0].isdigit()) else "text"


def _blank_means(name: str, lists_blank: bool) -> str:
    if name.startswith("continuous_") or name == "timepoint":
        return "1"
    # A blank fare_attributes.transfers is "unlimited", which has no number.
    return "0" if lists_blank and name != "transfers" else ""


def _read_tables() -> dict[str, dict[str, Field]]:
    tables: dict[str, dict[str, Field]] = {}
    for line in Path(__file__).with_name("fields.tsv").read_text("utf-8").splitlines()[2:]:
        table, name, type_name, presence, key, target, listed = line.split("\t")
        choices = tuple(choice for choice in listed.split("|") if choice not in ("", "blank"))
        lists_blank = listed.endswith("blank")
        tables.setdefault(table, {})[name] = Field(
            name=name,
            type=type_name,
            sort=_sort(type_name, choices),
            required=presence == "Required" and not lists_blank,
            must_exist=presence == "Required",
            key=key == "1",
            choices=choices,
            blank_means=_blank_means(name, lists_blank),
            refers_to=tuple(target.split(":")) if target else (),
        )
    return tables


TABLES = _read_tables()
ALL_FIELDS = {name: field for fields in TABLES.values() for name, field in fields.items()}


def field_of(table: str, name: str) -> Field:
    """A field outside the spec is optional text."""
    return TABLES.get(table, {}).get(name) or Field(name)


def primary_key(table: str, columns: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Empty for feed_info.txt, which has one row, and for tables outside the spec."""
    if table == TRANSLATIONS and "trans_id" in columns:
        return ("trans_id", "lang")
    return tuple(name for name, field in TABLES.get(table, {}).items() if field.key)


def follows_spec(table: str, columns: tuple[str, ...]) -> bool:
    """False for the two older formats that share a file name with a spec table."""
    other_format = {TRANSLATIONS: "trans_id", "rider_categories.txt": "rider_category_description"}
    return table in TABLES and other_format.get(table) not in columns


def table_name(typed: str) -> str:
    """`stops` and `Stops.txt` both name stops.txt."""
    name = typed if "." in typed else f"{typed}.txt"
    return name.lower() if name.lower() in TABLES else name


def slip_for(name: str, spec_names: Iterable[str]) -> str | None:
    """The spec name that is one edit, one swap or only letter case away."""
    name = name.lower()
    for candidate in spec_names:
        if abs(len(candidate) - len(name)) > 1:
            continue
        at = next((at for at, pair in enumerate(zip(name, candidate)) if pair[0] != pair[1]), None)
        if at is None:
            return candidate
        typed, meant = name[at:], candidate[at:]
        if meant in (typed[1:], typed[1::-1] + typed[2:]) or meant[1:] in (typed, typed[1:]):
            return candidate
    return None
