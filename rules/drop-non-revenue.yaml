# Deletes the calls at which nobody may board or alight, and the stops that only they used.
feed:
  prune: all
---
file: stop_times.txt
rules:
  - name: non-revenue
    when: {pickup_type: 1, drop_off_type: 1}
    then: delete
    expect: any
tests:
  - {row: {pickup_type: 1, drop_off_type: 1}, becomes: deleted}
  - {row: {pickup_type: 1, drop_off_type: ''}, becomes: unchanged}
