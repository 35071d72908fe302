file: stop_times.txt
rules:
  - name: example
    when: {arrival_time: {gt: 22:00}}
    then: delete
