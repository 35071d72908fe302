file: routes.txt
rules:
  - name: example
    when: {route_id: {matches: '(a{1000}){1000}'}}
    then: delete
