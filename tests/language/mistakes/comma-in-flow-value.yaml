file: routes.txt
rules:
  - name: example
    when: {route_long_name: Oak St, North}
    then: delete
