file: routes.txt
rules:
  - name: example
    then: remove
