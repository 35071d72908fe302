file: routes.txt
rules:
  - name: example
    when: {route_id: !!str u1}
    then: delete
