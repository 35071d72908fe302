file: routes.txt
rules:
  - name: example
    when:
    then: delete
