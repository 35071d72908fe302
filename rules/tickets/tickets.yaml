# Rules on records that are not GTFS:
#   gtfsrules rows -r rules/tickets --file tickets --jsonl < sample_feeds/tickets.jsonl
file: tickets
mode: first
expect: any
rules:
  - name: infant
    when: {age: {lt: 3}}
    then:
      set: {discount_percent: '${100}'}
  - name: senior-to-europe
    when: {age: {ge: 50}, destination_region: Europe}
    then:
      set: {discount_percent: '${25}'}
  - name: full-price
    then:
      set: {discount_percent: '${0}'}
tests:
  - {row: {age: 2, destination_region: Europe}, becomes: {discount_percent: 100}}
  - {row: {age: 78, destination_region: Europe}, becomes: {discount_percent: 25}}
  - {row: {age: 78, destination_region: Asia}, becomes: {discount_percent: 0}}
---
file: tickets
rules:
  - name: price-and-region
    then:
      - set:
          discount_price: ${price * (100 - discount_percent) / 100}
      - map:
          field: destination_region
          into: destination_region_short
          values: {Europe: EUR, Asia: ASI}
tests:
  - row: {price: 170, discount_percent: 25, destination_region: Europe}
    becomes: {discount_price: 127.5, destination_region_short: EUR}
