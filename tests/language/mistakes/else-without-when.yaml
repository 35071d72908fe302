file: routes.txt
rules:
  - name: example
    else: delete
