feed:
  vars: {city: Berlin, n: 3}
  drop_files: [shapes.txt]
  dates: {from: '${today}', to: '${today + 60}'}
  prune: {kinds: [stop, route], already_unused: true}
  prefix_ids: {prefix: 'x:', kinds: [stop, trip]}
  max_deleted: {trips.txt: 90%, stops.txt: 20}
  allow: [dead-rule]
  references:
    depots.txt: {home: stops.stop_id, relief: {to: stops.stop_id, on_delete: clear}, route_id: none}
---
file: stops
mode: all
expect: any
rename_columns: {level_id: x_level}
drop_duplicates: first
rules:
  - {name: a, when: &near {position: {within: [13, 52, 14, 53]}}, then: trim, else: keep}
  - {name: b, when: {all: [*near, {stop_id: stop5}]}, then: {merge_into: stop4}}
  - {name: c, when: {has: {stop_times: {trip.route_id: [u1, s7]}}}, then: {warn: '${vars.city}'}}
  - name: d
    valid: {from: 2020-01-01, until: 2099-01-01}
    on_error: keep
    when: {not: {stop_lat: {between: [1, '${vars.n}']}}, stop_name: {matches: '.*n\)', ignore_case: true}}
    then:
      - replace: {field: [stop_name], pattern: '(a)', with: '\1${stop_id}'}
      - map: {field: zone_id, values: {A: B}, default: C, into: stop_desc}
add: [{stop_id: new, stop_name: New, stop_lat: 1, stop_lon: 2}]
add_if_missing: [{stop_id: hub}]
drop_columns: [zone_id]
tests: [{row: {stop_id: a}, becomes: unchanged}]
---
file: depots
add: [{home: hub, relief: stop1}]
---
file: stop_times
rules:
  - {name: e, when: {any: [{stop_sequence: {gt: 4}}, {x: {exists: true, empty: false}}]}, then: delete}
  - {name: f, then: {set: {arrival_time: '${arrival_time + 60}', departure_time: '${departure_time + 60}'}}}
