# Turns extended route types into the basic ones, for consumers that know only those.
# Types with no basic counterpart, such as air services and taxis, get a warning.
file: routes.txt
mode: first
expect: any
rules:
  - {name: monorail, when: {route_type: 405}, then: {set: {route_type: 12}}}
  - {name: rail, when: {route_type: {between: [100, 199]}}, then: {set: {route_type: 2}}}
  - {name: coach, when: {route_type: {between: [200, 299]}}, then: {set: {route_type: 3}}}
  - {name: suburban-rail, when: {route_type: {between: [300, 399]}}, then: {set: {route_type: 2}}}
  - {name: metro, when: {route_type: {between: [400, 699]}}, then: {set: {route_type: 1}}}
  - {name: bus, when: {route_type: {between: [700, 799]}}, then: {set: {route_type: 3}}}
  - {name: trolleybus, when: {route_type: {between: [800, 899]}}, then: {set: {route_type: 11}}}
  - {name: tram, when: {route_type: {between: [900, 999]}}, then: {set: {route_type: 0}}}
  - {name: water, when: {route_type: {between: [1000, 1099]}}, then: {set: {route_type: 4}}}
  - {name: ferry, when: {route_type: {between: [1200, 1299]}}, then: {set: {route_type: 4}}}
  - {name: aerial-lift, when: {route_type: {between: [1300, 1399]}}, then: {set: {route_type: 6}}}
  - {name: funicular, when: {route_type: {between: [1400, 1499]}}, then: {set: {route_type: 7}}}
  - name: no-basic-type
    when: {route_type: {ge: 100}}
    then:
      warn: route ${route_id} has type ${route_type}, which has no basic counterpart
tests:
  - {row: {route_type: 109}, becomes: {route_type: 2}}
  - {row: {route_type: 402}, becomes: {route_type: 1}}
  - {row: {route_type: 405}, becomes: {route_type: 12}}
  - {row: {route_type: 715}, becomes: {route_type: 3}}
  - {row: {route_type: 3}, becomes: unchanged}
  - {row: {route_type: 1100}, becomes: warned}
