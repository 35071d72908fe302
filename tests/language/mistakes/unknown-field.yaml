file: routes.txt
rules:
  - name: example
    when: {route_long_nmae: a}
    then: delete
