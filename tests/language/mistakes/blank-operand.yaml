file: routes.txt
rules:
  - name: example
    when: {route_id: {contains: ''}}
    then: delete
