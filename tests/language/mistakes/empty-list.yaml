file: routes.txt
rules:
  - name: example
    when: {route_id: []}
    then: delete
