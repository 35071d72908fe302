file: routes.txt
rules:
  - name: example
    then: {set: {agency.agency_name: a}}
