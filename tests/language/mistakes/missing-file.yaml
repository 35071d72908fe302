file: routes.txt
rules:
  - name: example
    when: {route_id: {in: {file: ids.txt}}}
    then: delete
