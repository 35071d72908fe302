file: stop_time.txt
rules:
  - name: example
    when: {trip_id: a}
    then: delete
