file: stops.txt
rules:
  - name: example
    when: {position: {within: [13.5, 52.6, 13.3, 52.4]}}
    then: delete
