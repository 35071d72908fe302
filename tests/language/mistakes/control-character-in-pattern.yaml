file: routes.txt
rules:
  - name: example
    when: {route_id: {matches: "\bu1"}}
    then: delete
