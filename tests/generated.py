"""Seeded feeds that use every table of the spec and are valid, and random rules for them."""

import csv
import io
import json
import random

from gtfsrules.gtfs import spec
from gtfsrules.gtfs.references import KINDS, LABELS, TRANSLATED_KEYS
from gtfsrules.gtfs.values import format_time


def generate(seed, extensions=False):
    """By table, its rows. With `extensions`, also draft Flex and tables outside the spec."""
    random_ = random.Random(seed)
    feed = {name: [] for name in spec.TABLES}

    def add(table, **row):
        feed.setdefault(table if "." in table else f"{table}.txt", []).append(
            {k: str(v) for k, v in row.items()}
        )

    _places(add, random_)
    _schedule(add, random_, feed)
    _fares(add)
    _translations(add, random_, feed)
    if extensions:
        _extensions(add)
    return feed


def _places(add, random_):
    def stop(id, type=0, parent="", level="", zone=""):
        position = {
            "stop_lat": f"52.5{random_.randrange(100):02}",
            "stop_lon": f"13.4{random_.randrange(100):02}",
        }
        name = f"Place {random_.randrange(12)}"
        add(
            "stops",
            stop_id=id,
            stop_name=name,
            **position,
            location_type=type,
            parent_station=parent,
            level_id=level,
            zone_id=zone,
        )

    for index in range(3):
        add("levels", level_id=f"L{index}", level_index=-index)
    for index in range(8):
        stop(f"S{index}", zone=f"Z{index // 2}")
    for station in "AB":
        stop(station, 1)
        stop(f"{station}E", 2, station, "L0")
        stop(f"{station}N", 3, station, "L1")
        for platform in (f"{station}1", f"{station}2"):
            stop(platform, 0, station, "L2", "Z0")
        stop(f"{station}2b", 4, f"{station}2", "L2")
        links = [
            ("E", "N", 5 if station == "A" else 1),
            ("N", "1", 1),
            ("1", "2b", 1),
            ("E", "1", 2),
            ("E", "2b", 2),
        ]
        for start, end, mode in links[: random_.choice([3, 4, 5, 5, 5])]:
            ends = {"from_stop_id": station + start, "to_stop_id": station + end}
            add(
                "pathways",
                pathway_id=f"W{station}{start}{end}",
                **ends,
                pathway_mode=mode,
                is_bidirectional=1,
            )
    for index in range(2):
        add("location_groups", location_group_id=f"G{index}", location_group_name=f"Group {index}")
        add("locations.geojson", id=f"F{index}", stop_name=f"Zone {index}")
        for member in range(index + 1):
            add("location_group_stops", location_group_id=f"G{index}", stop_id=f"S{7 - member - index}")


def _schedule(add, random_, feed):
    add("feed_info", feed_publisher_name="Us", feed_publisher_url="https://example.com", feed_lang="en")
    for index in range(3):
        add(
            "agency",
            agency_id=f"AG{index}",
            agency_name=f"Agency {index}",
            agency_url="https://example.com",
            agency_timezone="Europe/Berlin",
        )
    for index in range(5):
        add("routes", route_id=f"R{index}", agency_id=f"AG{index % 3}", route_short_name=index, route_type=3)
        add("route_networks", network_id=f"N{index % 2}", route_id=f"R{index}")
    for index in range(4):
        days = dict.fromkeys(
            ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"], 1
        )
        add("calendar", service_id=f"C{index}", **days, start_date=20270101, end_date=20271231)
    for service, day, kind in (
        ("C0", 20270506, 2),
        ("C1", 20280101, 1),
        ("C4", 20270704, 1),
        ("C4", 20270705, 1),
    ):
        add("calendar_dates", service_id=service, date=day, exception_type=kind)
    add("booking_rules", booking_rule_id="B0", booking_type=0)
    add(
        "booking_rules",
        booking_rule_id="B1",
        booking_type=2,
        prior_notice_last_day=1,
        prior_notice_last_time="17:00:00",
        prior_notice_service_id="C3",
    )
    for shape in range(3):
        for point in range(3):
            add(
                "shapes",
                shape_id=f"SH{shape}",
                shape_pt_lat=f"52.5{point}",
                shape_pt_lon=f"13.4{shape}",
                shape_pt_sequence=point,
            )
    platforms = [row["stop_id"] for row in feed["stops.txt"] if row["location_type"] == "0"]
    stops_of = {}
    for index in range(10):
        trip = f"T{index}"
        add(
            "trips",
            route_id=f"R{index % 5}",
            service_id=["C0", "C1", "C2", "C4"][index % 4],
            trip_id=trip,
            trip_headsign=f"To {index % 4}",
            block_id=f"K{index % 3}",
            shape_id=f"SH{index % 3}",
        )
        stops = stops_of[index] = random_.sample(platforms, random_.randint(3 if index in (2, 3) else 2, 6))
        for position, stop in enumerate(stops):
            timed = position in (0, len(stops) - 1) or random_.random() < 0.5
            time = format_time(3600 * (6 + index) + 421 * position) if timed else ""
            add(
                "stop_times",
                trip_id=trip,
                arrival_time=time,
                departure_time=time,
                stop_id=stop,
                stop_sequence=8 + position,
                timepoint=int(timed),
                stop_headsign=f"Via {stop}",
            )
    for index, (column, place) in enumerate(
        [
            ("location_group_id", "G0"),
            ("location_group_id", "G1"),
            ("location_id", "F0"),
            ("location_id", "F1"),
        ]
    ):
        add("trips", route_id=f"R{index}", service_id="C0", trip_id=f"X{index}")
        for position in range(2):
            window = {"start_pickup_drop_off_window": "20:00:00", "end_pickup_drop_off_window": "23:00:00"}
            booking = {("pickup_booking_rule_id", "drop_off_booking_rule_id")[position]: f"B{index % 2}"}
            add(
                "stop_times",
                trip_id=f"X{index}",
                **{column: place},
                stop_sequence=position,
                **window,
                pickup_type=2 - position,
                drop_off_type=1 + position,
                **booking,
            )
    for trip, hour in (("T8", 6), ("T8", 15), ("T9", 9)):
        add(
            "frequencies",
            trip_id=trip,
            start_time=f"{hour:02}:00:00",
            end_time=f"{hour + 2:02}:00:00",
            headway_secs=600,
        )
    add("transfers", from_stop_id="A", to_stop_id="B", transfer_type=2, min_transfer_time=300)
    add(
        "transfers", from_stop_id="S0", to_stop_id="S1", from_route_id="R0", to_route_id="R1", transfer_type=0
    )
    add(
        "transfers", from_stop_id="S2", to_stop_id="S1", from_route_id="R0", to_route_id="R1", transfer_type=0
    )
    for first, kind in enumerate((1, 4, 5, 1)):
        ends = {"from_stop_id": stops_of[first][-1], "to_stop_id": stops_of[first + 1][0]}
        if first == 3:
            ends = {name: stop[0] if stop[0] in "AB" else stop for name, stop in ends.items()}
        trips = {"from_trip_id": f"T{first}", "to_trip_id": f"T{first + 1}", "from_route_id": f"R{first}"}
        add("transfers", **ends, **trips, transfer_type=kind)
    for index, (column, id) in enumerate([("agency_id", "AG1"), ("route_id", "R2"), ("trip_id", "T3")]):
        add(
            "attributions",
            attribution_id=f"AT{index}",
            **{column: id},
            organization_name="Firm",
            is_operator=1,
        )


def _fares(add):
    for index in range(4):
        add(
            "fare_attributes",
            fare_id=f"FA{index}",
            price=index,
            currency_type="EUR",
            payment_method=1,
            transfers="",
            agency_id=f"AG{index % 3}",
        )
    add("fare_rules", fare_id="FA0", route_id="R0")
    add("fare_rules", fare_id="FA0", route_id="R1")
    add("fare_rules", fare_id="FA1", origin_id="Z1", destination_id="Z2")
    for zone in ("Z0", "Z3"):
        add("fare_rules", fare_id="FA2", contains_id=zone)
    for index in range(2):
        add("networks", network_id=f"N{index}", network_name=f"Network {index}")
        add(
            "timeframes",
            timeframe_group_id=f"TF{index}",
            start_time=f"0{index}:00:00",
            end_time=f"0{index}:30:00",
            service_id=f"C{index + 1}",
        )
        add(
            "rider_categories",
            rider_category_id=f"RC{index}",
            rider_category_name=f"Rider {index}",
            is_default_fare_category=1 - index,
        )
        add("fare_media", fare_media_id=f"M{index}", fare_media_name=f"Card {index}", fare_media_type=2)
    for index in range(3):
        add("areas", area_id=f"AR{index}", area_name=f"Area {index}")
        add("stop_areas", area_id=f"AR{index}", stop_id=["S0", "S1", "A"][index])
        add(
            "fare_products",
            fare_product_id=f"P{index}",
            rider_category_id=f"RC{index % 2}",
            fare_media_id=f"M{index % 2}",
            amount="1.00",
            currency="EUR",
        )
        areas = {"from_area_id": f"AR{index}", "to_area_id": f"AR{(index + 1) % 3}"}
        times = {"from_timeframe_group_id": f"TF{index % 2}", "to_timeframe_group_id": f"TF{index // 2}"}
        add(
            "fare_leg_rules",
            leg_group_id=f"LG{index}",
            network_id=f"N{index % 2}",
            **areas,
            **times,
            fare_product_id=f"P{index}",
        )
        add(
            "fare_transfer_rules",
            from_leg_group_id=f"LG{index}",
            to_leg_group_id=f"LG{(index + 1) % 3}",
            fare_transfer_type=0,
            fare_product_id=f"P{index}",
        )
    add("fare_leg_join_rules", from_network_id="N0", to_network_id="N1", from_stop_id="S3", to_stop_id="S4")


def _translations(add, random_, feed):
    for name, key in TRANSLATED_KEYS.items():
        table = f"{name}.txt"
        row = random_.choice([row for row in feed[table] if all(map(row.get, key))])
        text = next((field.name for field in spec.TABLES[table].values() if field.type == "Text"), key[0])
        ids = dict(zip(("record_id", "record_sub_id"), map(row.get, key)))
        add("translations", table_name=name, field_name=text, language="de", translation="Übersetzt", **ids)
    for text in sorted({row["stop_name"] for row in feed["stops.txt"]})[:4]:
        add(
            "translations",
            table_name="stops",
            field_name="stop_name",
            language="fr",
            translation=f"{text} fr",
            field_value=text,
        )


def _extensions(add):
    add("runcut", start_trip_id="T0", end_trip_id="T1", start_stop_id="S0", end_stop_id="S1")
    add("multi_route_trips", added_route_id="R1", trip_id="T0")
    add("route_patterns", pattern="p", representative_trip_id="T2")
    add("run_events", event="e", start_location="S2", end_location="S3")
    add(
        "fare_transfer_rules",
        from_leg_group_id="LG0",
        to_leg_group_id="LG2",
        fare_transfer_type=0,
        filter_fare_product_id="P1",
    )
    add("stop_areas", area_id="AR0", stop_id="F1")
    add("trips", route_id="R0", service_id="C0", trip_id="DRAFT")
    for position, place in enumerate(["F0", "AR1", "G0"]):
        add(
            "stop_times",
            trip_id="DRAFT",
            stop_id=place,
            stop_sequence=position,
            start_pickup_drop_off_window="20:00:00",
            end_pickup_drop_off_window="23:00:00",
        )


def to_members(feed, quote_all=False):
    members = {}
    for name, rows in feed.items():
        if name == spec.LOCATIONS:
            members[name] = json.dumps(
                {"type": "FeatureCollection", "features": list(map(_feature, rows))}
            ).encode()
        else:
            text = io.StringIO()
            header = sorted(
                {column for row in rows for column in row}, key=lambda column: (column != "trip_id", column)
            )
            writer = csv.DictWriter(text, header, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
            writer.writeheader()
            writer.writerows(rows)
            members[name] = text.getvalue().encode()
    return members


def _feature(row):
    x = 13 + int(row["id"][1:])
    ring = [[x, 52], [x + 0.1, 52], [x + 0.1, 52.1], [x, 52]]
    return {
        "type": "Feature",
        "id": row["id"],
        "properties": {"stop_name": row["stop_name"]},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }


def random_rules(feed, seed, only_deletes=False):
    """YAML documents, as JSON."""
    random_ = random.Random(seed)
    definers = [
        column
        for columns in KINDS.values()
        for column in columns
        if any(row.get(column.name) for row in feed[column.table])
    ]
    sets = []
    for number in range(random_.randint(1, 3)):
        what = (
            "delete"
            if only_deletes
            else random_.choice(["delete", "delete", "rename", "swap", "merge", "text"])
        )
        table, column = random_.choice([*definers, *[("stops.txt", "stop_id")] * 8])
        ids = sorted({row[column] for row in feed[table] if row.get(column)})
        one, other = random_.sample(ids, 2)
        when, then = {column: one}, "delete"
        if what == "delete" and random_.random() < 0.5:
            table = random_.choice([*sorted(set(feed) - {"feed_info.txt"}), *["stop_times.txt"] * 10])
            row = random_.choice(feed[table])
            when = {name: row.get(name, "") for name in spec.primary_key(table)}
        elif what == "rename":
            then = {"set": {column: f"new{number}"}}
        elif what == "swap":
            when, then = (
                {column: [one, other]},
                {"map": {"field": column, "values": {one: other, other: one}}},
            )
        elif what == "merge" and (table, column) not in LABELS:
            types = {row[column]: row.get("location_type") for row in feed[table]}
            then = {"merge_into": random_.choice([id for id in ids if id != one and types[id] == types[one]])}
        elif what == "text":
            table, when = "stops.txt", {"stop_id": random_.choice(feed["stops.txt"])["stop_id"]}
            then = {"set": {"stop_name": f"Place {random_.randrange(14)}"}}
        sets.append({"file": table, "rules": [{"name": f"{what}{number}", "when": when, "then": then}]})
    if random_.random() < 0.4:
        sets.append({"feed": {"prune": "all"}})
    if not only_deletes and random_.random() < 0.15:
        sets.append({"feed": {"prefix_ids": "x:"}})
    return [json.dumps(one) for one in sets]
