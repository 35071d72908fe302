# Keeps what lies inside a box, and cuts the trips at its edge. Set the box with --var.
# To keep whole trips instead, see job 12 in docs/cookbook.md.
feed:
  vars: {west: 13.3, south: 52.45, east: 13.5, north: 52.6}
  prune: all
---
file: stop_times.txt
rules:
  - name: inside-the-region
    # A Flex call names a zone, not a stop, and has no position to test.
    when:
      any:
        - stop.position:
            within: ['${vars.west}', '${vars.south}', '${vars.east}', '${vars.north}']
        - stop_id: ''
    else: delete
    expect: {min: 1}
tests:
  - {row: {stop_id: a, stop.stop_lat: 52.52, stop.stop_lon: 13.41}, becomes: unchanged}
  - {row: {stop_id: b, stop.stop_lat: 52.44, stop.stop_lon: 13.20}, becomes: deleted}
