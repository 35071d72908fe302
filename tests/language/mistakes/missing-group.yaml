file: routes.txt
rules:
  - name: example
    then: {replace: {field: route_id, pattern: u, with: '\1'}}
