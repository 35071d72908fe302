file: routes.txt
rules:
  - name: example
    when: *buses
    then: delete
