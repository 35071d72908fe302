file: stops.txt
rules:
  - name: drop-closed-stop
    when: {stop_id: stop3}
    then: delete
  - name: strip-city
    when: {stop_name: {ends_with: (Berlin)}}
    then:
      replace: {field: stop_name, pattern: '\s*\(Berlin\)$', with: ''}
tests:
  - {row: {stop_id: stop3}, becomes: deleted}
  - {row: {stop_name: Rosenhof (Berlin)}, becomes: {stop_name: Rosenhof}}
  - {row: {stop_name: Berliner Tor}, becomes: unchanged}
