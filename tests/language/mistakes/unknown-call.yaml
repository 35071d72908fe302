file: routes.txt
rules:
  - name: example
    then: {call: {name: geocode, fields: [route_id]}}
