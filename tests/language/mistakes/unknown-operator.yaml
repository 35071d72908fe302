file: routes.txt
rules:
  - name: example
    when: {route_id: {startswith: u}}
    then: delete
