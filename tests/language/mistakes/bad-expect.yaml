file: routes.txt
rules:
  - name: example
    expect: some
    then: keep
