file: routes.txt
rules:
  - name: example
    wehn: {route_id: u1}
    then: delete
