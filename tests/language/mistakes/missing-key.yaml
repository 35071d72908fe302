file: routes.txt
rules:
  - then: delete
