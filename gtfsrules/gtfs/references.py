"""The kinds of id, the columns that refer to them, and what a delete does to each."""

from typing import NamedTuple

from gtfsrules.gtfs import spec


class Column(NamedTuple):
    table: str
    name: str


class Only(NamedTuple):
    """The rows whose `column` is `value`; or, if not `equal`, all other rows."""

    column: str
    value: str
    equal: bool = True


class Reference(NamedTuple):
    table: str
    column: str
    kind: str
    # A blank usually means "any", so a row that loses its target goes. Few cells can be cleared.
    clears: bool = False
    only: Only | None = None
    # Draft Flex: holds only for values that name no stop.
    fallback: bool = False
    has_say_in_order: bool = True


def _defined_by(*columns: str) -> tuple[Column, ...]:
    return tuple(Column(*column.split(":")) for column in columns)


# Where a kind has two defining tables, a link leads to the first.
KINDS = {
    "agency": _defined_by("agency.txt:agency_id"),
    "route": _defined_by("routes.txt:route_id"),
    "trip": _defined_by("trips.txt:trip_id"),
    "stop": _defined_by("stops.txt:stop_id"),
    "service": _defined_by("calendar.txt:service_id", "calendar_dates.txt:service_id"),
    "shape": _defined_by("shapes.txt:shape_id"),
    "level": _defined_by("levels.txt:level_id"),
    "zone": _defined_by("stops.txt:zone_id"),
    "block": _defined_by("trips.txt:block_id"),
    "location": _defined_by("location_groups.txt:location_group_id", "locations.geojson:id"),
    "booking_rule": _defined_by("booking_rules.txt:booking_rule_id"),
    "fare": _defined_by("fare_attributes.txt:fare_id"),
    "network": _defined_by("networks.txt:network_id", "routes.txt:network_id"),
    "area": _defined_by("areas.txt:area_id"),
    "timeframe": _defined_by("timeframes.txt:timeframe_group_id"),
    "fare_product": _defined_by("fare_products.txt:fare_product_id"),
    "leg_group": _defined_by("fare_leg_rules.txt:leg_group_id"),
    "rider_category": _defined_by("rider_categories.txt:rider_category_id"),
    "fare_media": _defined_by("fare_media.txt:fare_media_id"),
    "pathway": _defined_by("pathways.txt:pathway_id"),
    "attribution": _defined_by("attributions.txt:attribution_id"),
}
KIND_OF_DEFINER = {column: kind for kind, columns in KINDS.items() for column in columns}

# Labels group rows that stand without them, so rules may blank, split and join them.
LABELS = _defined_by(
    "stops.txt:zone_id", "trips.txt:block_id", "fare_leg_rules.txt:leg_group_id", "routes.txt:network_id"
)

PRUNABLE = ("trip", "route", "agency", "stop", "service", "shape", "level", "location", "booking_rule")

# With one agency, a blank in these means that agency.
BLANK_IS_SOLE_AGENCY = _defined_by("routes.txt:agency_id", "fare_attributes.txt:agency_id")

# These rows are part of what they refer to, so a merge deletes them instead of moving them.
DELETED_BY_MERGE = _defined_by(
    "stop_times.txt:trip_id",
    "frequencies.txt:trip_id",
    "calendar_dates.txt:service_id",
    "translations.txt:record_id",
    "translations.txt:record_sub_id",
)

_CLEARED = _defined_by(
    "trips.txt:shape_id",
    "stops.txt:level_id",
    "stop_times.txt:pickup_booking_rule_id",
    "stop_times.txt:drop_off_booking_rule_id",
    "booking_rules.txt:prior_notice_service_id",
)

# The location types that a reference to a stop may name, by referring table.
STOP_TYPES_ALLOWED = {
    "stop_times.txt": (spec.PLATFORM,),
    "location_group_stops.txt": (spec.PLATFORM,),
    "transfers.txt": (spec.PLATFORM, spec.STATION),
    "stop_areas.txt": (spec.PLATFORM, spec.STATION),
    "fare_leg_join_rules.txt": (spec.PLATFORM, spec.STATION),
    "pathways.txt": (spec.PLATFORM, spec.ENTRANCE, spec.NODE, spec.BOARDING_AREA),
}
PARENT_TYPE = {
    spec.PLATFORM: spec.STATION,
    spec.ENTRANCE: spec.STATION,
    spec.NODE: spec.STATION,
    spec.BOARDING_AREA: spec.PLATFORM,
}

# By translations.table_name: the columns that record_id and record_sub_id hold.
TRANSLATED_KEYS = {
    "agency": ("agency_id",),
    "stops": ("stop_id",),
    "routes": ("route_id",),
    "trips": ("trip_id",),
    "stop_times": ("trip_id", "stop_sequence"),
    "pathways": ("pathway_id",),
    "levels": ("level_id",),
    "attributions": ("attribution_id",),
    "calendar": ("service_id",),
    "calendar_dates": ("service_id", "date"),
    "fare_attributes": ("fare_id",),
    "fare_rules": ("fare_id", "route_id"),
    "shapes": ("shape_id", "shape_pt_sequence"),
    "frequencies": ("trip_id", "start_time"),
    "transfers": ("from_stop_id", "to_stop_id"),
    "areas": ("area_id",),
    "networks": ("network_id",),
    "booking_rules": ("booking_rule_id",),
    "fare_media": ("fare_media_id",),
    "fare_products": ("fare_product_id",),
    "location_groups": ("location_group_id",),
    "rider_categories": ("rider_category_id",),
}

_KIND_OF_ID = {column.name: kind for column, kind in KIND_OF_DEFINER.items() if column.name != "id"}
_KIND_OF_ID["location_id"] = "location"


def kind_named_by(column: str) -> str | None:
    """The kind that a column outside the spec refers to, going by its name."""
    name = column.lower()
    return _KIND_OF_ID.get(name.removeprefix("from_" if name.startswith("from_") else "to_"))


def _spec_references() -> list[Reference]:
    found = []
    for table, fields in spec.TABLES.items():
        for name, field in fields.items():
            if not field.refers_to:
                continue
            kind = KIND_OF_DEFINER[Column(*field.refers_to)]
            if table == spec.TRANSFERS and kind == "stop":
                # Without its type 5 row, a shared block would tell riders to stay aboard.
                found.append(Reference(table, name, kind, only=Only("transfer_type", "5", equal=False)))
                found.append(Reference(table, name, kind, clears=True, only=Only("transfer_type", "5")))
            else:
                found.append(Reference(table, name, kind, clears=(table, name) in _CLEARED))
    return found


def _translation_references() -> list[Reference]:
    return [
        Reference(spec.TRANSLATIONS, column, kind, only=Only("table_name", table))
        for table, key in TRANSLATED_KEYS.items()
        for column, name in zip(("record_id", "record_sub_id"), key)
        if (kind := kind_named_by(name))
    ]


REFERENCES = (
    *_spec_references(),
    *_translation_references(),
    Reference("stop_times.txt", "stop_id", "location", fallback=True),
    Reference("stop_times.txt", "stop_id", "area", fallback=True),
    Reference("stop_areas.txt", "stop_id", "location", fallback=True),
    # Common extensions whose column names do not say what they refer to.
    Reference("runcut.txt", "start_trip_id", "trip"),
    Reference("runcut.txt", "end_trip_id", "trip"),
    Reference("runcut.txt", "start_stop_id", "stop"),
    Reference("runcut.txt", "end_stop_id", "stop"),
    Reference("multi_route_trips.txt", "added_route_id", "route"),
    Reference("route_patterns.txt", "representative_trip_id", "trip", clears=True),
    Reference("run_events.txt", "start_location", "stop"),
    Reference("run_events.txt", "end_location", "stop"),
    Reference("fare_transfer_rules.txt", "filter_fare_product_id", "fare_product"),
)
