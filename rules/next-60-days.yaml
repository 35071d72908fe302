# Keeps the service of the next 60 days, counting today, and removes what that leaves unused.
feed:
  vars: {days: 60}
  dates: {from: '${today}', to: '${today + vars.days - 1}'}
  prune: all
---
# A feed whose own end date has passed is worth a look, though the window would hide it.
file: feed_info.txt
rules:
  - name: feed-has-expired
    when: {feed_end_date: {lt: '${today}'}}
    then:
      warn: the feed expired on ${feed_end_date}
tests:
  - {row: {feed_end_date: 20200131}, becomes: warned}
  - {row: {feed_end_date: 29991231}, becomes: unchanged}
