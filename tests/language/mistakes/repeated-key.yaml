file: routes.txt
rules:
  - name: example
    when:
      route_id: u1
      route_id: s7
    then: delete
