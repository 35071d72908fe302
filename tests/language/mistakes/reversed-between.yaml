file: routes.txt
rules:
  - name: example
    when: {route_type: {between: [9, 1]}}
    then: delete
