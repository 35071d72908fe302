file: routes.txt
rules:
  - name: example
    when: {has: {agency.txt: {}}}
    then: delete
