file: routes.txt
rules:
  - name: metro-is-underground
    when: {route_type: 400}
    then:
      set: {route_type: 402}
tests:
  - {row: {route_type: 400}, becomes: {route_type: 402}}
  - {row: {route_type: 3}, becomes: unchanged}
