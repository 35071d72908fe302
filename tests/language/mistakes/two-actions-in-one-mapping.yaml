file: routes.txt
rules:
  - name: example
    then: {set: {route_desc: a}, warn: b}
