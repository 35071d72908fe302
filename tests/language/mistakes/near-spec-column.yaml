file: routes.txt
rules:
  - name: example
    then: {set: {route_colour: FF0000}}
