file: routes.txt
rules:
  - name: example
    when: {agnecy.agency_name: a}
    then: delete
