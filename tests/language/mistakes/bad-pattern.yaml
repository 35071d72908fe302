file: routes.txt
rules:
  - name: example
    when: {route_id: {matches: '(u1'}}
    then: delete
