file: routes.txt
rules:
  - name: example
    wehn: {route_id: u1}
    then: delete
  - name: second
    when: {route_typ: 3}
    then: delte
