import pytest

from tests.support import rule

TIMES = "arrival_time", "departure_time"


def with_ferry(bench, *calls):
    """Each call is arrival, departure, stop, sequence and distance."""
    rows = [f"ferry,{call}" for call in calls]
    bench.put(
        "stop_times.txt",
        "\n".join(
            [
                "trip_id,arrival_time,departure_time,stop_id,stop_sequence,shape_dist_traveled,timepoint",
                *rows,
                "",
            ]
        ),
    )


def test_a_trip_below_two_stops_goes_and_blames_the_rule_that_took_it_there(bench):
    outcome = bench.run(
        *(rule("stops", f"{{stop_id: '{stop}'}}", "delete", stop) for stop in ("p:west", "p:town", "hub_s"))
    )
    assert outcome.gone("trips.txt", "trip_id") == ["s7_west", "ice_west"]
    assert ["trips.txt" in outcome.blamed(name) for name in ("p:west", "p:town", "hub_s")] == [
        False,
        True,
        False,
    ]


def test_moving_calls_to_another_trip_can_empty_one(bench):
    outcome = bench.run(
        rule(
            "stop_times", "{trip_id: ferry, stop_sequence: 2}", "{set: {trip_id: ice_west, stop_sequence: 3}}"
        )
    )
    assert outcome.gone("trips.txt", "trip_id") == ["ferry"]


@pytest.mark.parametrize(
    ("distances", "deleted", "expected"),
    [
        (("", "", "", ""), "pier1", "10:00:34/10:00:34/0"),
        (("0", "1", "", "4"), "pier1", "10:00:26/10:00:26/0"),
        (("0", "1", "2", ""), "pier1", "10:00:34/10:00:34/0"),
        (("0", "1", "2", "4"), "pier2", "10:00:51/10:00:51/0"),
    ],
)
def test_a_new_end_is_interpolated_in_the_input_whatever_the_row_order(bench, distances, deleted, expected):
    first, second, third, last = distances
    with_ferry(
        bench,
        f"10:01:42,10:05:00,pier2,100,{last},1",
        f",,stop1,9,{second},",
        f"09:00:00,10:00:00,pier1,8,{first},1",
        f",,stop2,10,{third},",
    )
    outcome = bench.run(rule("stops", f"{{stop_id: {deleted}}}", "delete"))
    assert expected in outcome.calls("ferry", *TIMES, "timepoint")
    assert outcome.calls("ferry", *TIMES).count("/") == 1


def test_an_interpolated_end_moves_with_its_neighbour(bench):
    shift = "{set: {arrival_time: '${arrival_time + 600}', departure_time: '${departure_time + 600}'}}"
    outcome = bench.run(
        rule("stops", "{stop_id: stop1}", "delete"), rule("stop_times", "{trip_id: u1_west}", shift)
    )
    assert outcome.calls("u1_west", *TIMES)[-1] == "08:51:00/08:51:00"


def test_an_end_with_one_time_copies_it(bench):
    with_ferry(bench, "10:00:00,10:00:00,pier1,1,,1", ",10:07:00,stop1,2,,1", "10:20:00,10:20:00,pier2,3,,1")
    assert (
        bench.run(rule("stops", "{stop_id: pier1}", "delete")).calls("ferry", *TIMES, "timepoint")[0]
        == "10:07:00/10:07:00/1"
    )


def test_an_end_with_no_neighbour_to_use_is_refused(bench):
    with_ferry(bench, ",,pier1,1,,", ",,stop1,2,,", "10:20:00,10:20:00,pier2,3,,")
    outcome = bench.run(rule("stops", "{stop_id: pier1}", "delete"))
    assert outcome.codes == ["untimed-end"]
    assert "r (rules.yaml:3): stop_times.txt:3:" in outcome.texts


def test_frequencies_move_with_the_first_stop(bench):
    bench.append("frequencies.txt", "u1_east,23:00:00,23:59:00,600")
    outcome = bench.run(rule("stop_times", "{trip_id: u1_east, stop_sequence: [1, 2]}", "delete"))
    assert outcome.column("frequencies.txt", "start_time", "end_time") == [
        "09:00:00/12:00:00",
        "23:07:00/24:06:00",
    ]


def test_a_trip_goes_with_its_last_frequency(bench):
    assert bench.run("feed: {drop_files: frequencies}").gone("trips.txt", "trip_id") == ["shuttle"]


@pytest.mark.parametrize(
    ("transfer", "rules", "expected"),
    [
        ("hub,hub,u1_east,s7_west,1", rule("stop_times", "{stop_id: hub_u}", "delete"), []),
        (
            "hub,hub,u1_east,s7_west,1",
            rule("stop_times", "{stop_id: hub_u}", "{set: {stop_id: hub_s}}"),
            ["hub/hub"],
        ),
        ("hub,hub,u1_east,s7_west,1", rule("stop_times", "{stop_id: hub_u}", "{set: {stop_id: depot}}"), []),
        ("pier1,hub,u1_east,s7_west,1", rule("stop_times", "{stop_id: stop2}", "delete"), ["pier1/hub"]),
        (",,u1_east,u1_west,4", rule("stop_times", "{trip_id: u1_east, stop_id: stop4}", "delete"), []),
        (",,u1_east,u1_west,4", rule("stop_times", "{trip_id: u1_east, stop_id: stop1}", "delete"), ["/"]),
        (
            "stop4,stop4,u1_east,u1_west,5",
            rule("stop_times", "{trip_id: u1_west, stop_id: stop4}", "delete"),
            ["stop4/"],
        ),
        ("stop4,stop4,u1_east,u1_west,5", rule("stops", "{stop_id: stop4}", "delete"), ["/"]),
    ],
)
def test_transfers_fit_the_calls_that_are_left(bench, transfer, rules, expected):
    bench.put("transfers.txt", f"from_stop_id,to_stop_id,from_trip_id,to_trip_id,transfer_type\n{transfer}\n")
    assert bench.run(rules).column("transfers.txt", "from_stop_id", "to_stop_id") == expected


def test_a_transfer_follows_its_trip_off_a_deleted_route(bench):
    bench.put(
        "transfers.txt",
        "from_stop_id,to_stop_id,from_route_id,from_trip_id,transfer_type\nhub,hub,ice,ice_west,1\nhub,hub,ice,,1\n",
    )
    outcome = bench.run(
        rule("routes", "{route_id: ice}", "delete"), rule("trips", "{route_id: ice}", "{set: {route_id: s7}}")
    )
    assert outcome.column("transfers.txt", "from_route_id", "from_trip_id") == ["s7/ice_west"]


def test_a_call_is_not_lost_with_a_repeat_of_its_row(bench):
    bench.append("stop_times.txt", "u1_east,08:14:00,08:14:00,stop4,5,,,5.2")
    bench.append("transfers.txt", ",,u1_east,u1_west,4,")
    assert bench.run("file: stop_times\ndrop_duplicates: identical").differing == {"stop_times.txt"}


def test_an_old_step_back_does_not_excuse_a_new_one(bench):
    bench.swap("stop_times.txt", "u1_east,08:00:00", "u1_east,08:01:00")
    early = rule(
        "stop_times",
        "{trip_id: u1_east, stop_id: stop4}",
        "{set: {arrival_time: 01:00:00, departure_time: 01:00:00}}",
    )
    assert bench.run(rule("stops", "{stop_id: stop2}", "delete"), early).codes == ["times-backwards"]


def test_a_transfer_follows_its_trip_to_a_route_that_has_taken_the_old_id(bench):
    bench.put(
        "transfers.txt",
        "from_stop_id,to_stop_id,from_route_id,from_trip_id,transfer_type\nhub,hub,ice,ice_west,1\n",
    )
    routes = rule("routes", "", "{map: {field: route_id, values: {ice: old, s7: ice}}}")
    outcome = bench.run(routes, rule("trips", "{route_id: old}", "{set: {route_id: ice}}"))
    assert outcome.column("transfers.txt", "from_route_id") == ["ice"]
