file: routes.txt
rules:
  - name: example
    then: {replace: {field: route_id, pattern: '(u)', with: 'U$1'}}
