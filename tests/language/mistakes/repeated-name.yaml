file: routes.txt
rules:
  - name: example
    then: keep
  - name: example
    then: keep
