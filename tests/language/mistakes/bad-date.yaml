file: routes.txt
rules:
  - name: example
    valid: {until: 04.01.2027}
    then: keep
