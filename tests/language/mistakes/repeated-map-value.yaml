file: routes.txt
rules:
  - name: example
    then: {map: {field: route_type, values: {3: 700, 3.0: 701}}}
