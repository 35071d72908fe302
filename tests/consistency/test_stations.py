from tests.support import rule


def with_hall(bench, *pathways):
    bench.append("stops.txt", "hall,,,,,3,hub,", "zone,,,,,4,hub_s,")
    rows = [f"w{number},{pathway}" for number, pathway in enumerate(pathways)]
    bench.put("pathways.txt", "\n".join(["pathway_id,from_stop_id,to_stop_id,is_bidirectional", *rows, ""]))


def test_a_station_takes_its_family_but_not_a_platform_that_was_freed(bench):
    with_hall(bench, "hub_door,hall,1", "hall,hub_u,1", "hall,zone,1")
    outcome = bench.run("""
        file: stops
        rules:
          - {name: close, when: {stop_id: hub}, then: delete}
          - {name: free, when: {stop_id: hub_u}, then: {set: {parent_station: ''}}}
    """)
    assert outcome.gone("stops.txt", "stop_id") == ["hub", "hub_s", "hub_door", "hall", "zone"]


def test_later_sets_see_the_family_as_the_last_set_left_it(bench):
    outcome = bench.run(
        rule("stops", "{stop_id: hub}", "{set: {stop_id: a}}"),
        rule("stops", "{stop_id: a}", "{set: {stop_id: b}}"),
        rule("stops", "{parent_station: b, parent_station.location_type: 1}", "{set: {stop_desc: inside}}"),
    )
    assert outcome.column("stops.txt", "parent_station", "stop_desc")[1:4] == ["b/inside"] * 3
    assert outcome.column("transfers.txt", "from_stop_id")[1] == "b"


def test_a_rename_leaves_alone_a_parent_that_the_same_set_wrote(bench):
    outcome = bench.run("""
        file: stops
        rules: [{name: aside, when: {stop_id: stop1}, then: {set: {stop_id: stop1_p, parent_station: stop1}}}]
        add: [{stop_id: stop1, stop_name: Rosenhof, stop_lat: 52.53, stop_lon: 13.385, location_type: 1}]
    """)
    assert outcome.cells("stops.txt", "stop_id", "parent_station")["stop1_p"] == "stop1"
    assert outcome.calls("u1_east", "stop_id")[0] == "stop1_p"


def test_a_node_that_is_cut_off_goes(bench):
    with_hall(bench, "hub_door,hall,1", "hub_door,hub_u,1", "hub_door,zone,1")
    assert bench.run(rule("pathways", "{to_stop_id: hall}", "delete")).gone("stops.txt", "stop_id") == [
        "hall"
    ]


def test_a_platform_needs_a_way_out_as_well_as_in(bench):
    with_hall(bench, "hub_door,hall,1", "hall,hub_u,0", "hub_u,hub_door,0", "hub_door,zone,1")
    outcome = bench.run(rule("pathways", "{from_stop_id: hub_u}", "delete"))
    assert outcome.codes == ["unreachable-location"]
    assert "stops.txt:3: hub_u would have no path" in outcome.texts
    assert bench.run(rule("pathways", "", "delete")).differing == {"pathways.txt"}


def test_a_merge_deletes_the_loop_that_it_makes(bench):
    bench.append("pathways.txt", "across,hub_u,hub_s,1,1")
    assert bench.run(rule("stops", "{stop_id: hub_u}", "{merge_into: hub_s}")).gone(
        "pathways.txt", "pathway_id"
    ) == ["across"]


def test_pruning_keeps_a_platform_that_is_a_link(bench):
    with_hall(bench, "hub_door,hall,1", "hall,hub_u,1", "hub_u,zone,1")
    outcome = bench.run("feed: {prune: stop}", rule("routes", "{route_id: u1}", "delete"))
    assert outcome.gone("stops.txt", "stop_id") == ["stop4"]
    outcome = bench.run("feed: {prune: stop}", rule("routes", "{route_id: [u1, s7, ice]}", "delete"))
    assert outcome.gone("stops.txt", "stop_id") == [
        "hub",
        "hub_u",
        "hub_s",
        "hub_door",
        "stop4",
        "p:west",
        "p:town",
        "hall",
        "zone",
    ]


def test_a_parent_that_is_set_to_the_id_it_had_names_that_ids_new_owner(bench):
    bench.append("stops.txt", "other,Other,52.5,13.4,,1,,")
    outcome = bench.run("""
        file: stops
        rules:
          - {name: close, when: {stop_id: hub}, then: delete}
          - {name: succeed, when: {stop_id: other}, then: {set: {stop_id: hub}}}
          - {name: stay, when: {parent_station: hub}, then: {set: {parent_station: hub}}}
    """)
    assert outcome.gone("stops.txt", "stop_name") == ["Spreeplatz (Berlin)"]
