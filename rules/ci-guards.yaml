# Changes nothing. Add it after your own rules, with a second -r, to fail a run that looks wrong.
feed:
  max_deleted: {routes.txt: 25%, trips.txt: 25%, stops.txt: 25%}
---
file: stops.txt
mode: all
rules:
  - name: stop-has-a-position
    when:
      not: {location_type: {ge: 3}}
      any:
        - {stop_lat: 0, stop_lon: 0}
        - {stop_lat: ''}
        - {stop_lon: ''}
    then:
      fail: stop ${stop_id} has no real position
  - name: no-test-data
    when:
      stop_name: {matches: '(test|dummy|tbd)\b.*', ignore_case: true}
    then:
      warn: ${stop_name} looks like test data
tests:
  - {row: {stop_lat: 0.000, stop_lon: 0.000}, becomes: failed}
  - {row: {stop_name: TEST stop, stop_lat: 52.5, stop_lon: 13.4}, becomes: warned}
  - {row: {location_type: 3}, becomes: unchanged}
---
file: feed_info.txt
rules:
  - name: a-week-of-service-left
    when: {feed_end_date: {lt: '${today + 7}'}}
    then:
      fail: the feed ends on ${feed_end_date}
tests:
  - {row: {feed_end_date: 20200131}, becomes: failed}
  - {row: {feed_end_date: 29991231}, becomes: unchanged}
