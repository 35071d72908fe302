file: levels.txt
add:
  - level_id: ${pad(today, 9, 'ab')}
