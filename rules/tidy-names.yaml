# Strips padding, joins runs of spaces, and puts names that are all capitals into title case.
# Short names such as ZOB are taken for abbreviations, and stay.
file: stops.txt
mode: all
expect: any
rules:
  - name: strip-padding
    then: trim
  - name: single-spaces
    then:
      replace: {field: stop_name, pattern: '\s{2,}', with: ' '}
  - name: no-shouting
    when:
      stop_name: {equals: '${upper(stop_name)}', matches: '.{5,}'}
    then:
      set: {stop_name: '${title(stop_name)}'}
tests:
  - {row: {stop_name: "ST MARY'S  5TH AVE "}, becomes: {stop_name: "St Mary's 5th Ave"}}
  - {row: {stop_name: ZOB}, becomes: unchanged}
  - {row: {stop_name: McKinley Park}, becomes: unchanged}
