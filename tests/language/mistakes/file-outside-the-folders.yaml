file: routes.txt
rules:
  - name: example
    when: {route_id: {in: {file: ../../../pyproject.toml}}}
    then: delete
