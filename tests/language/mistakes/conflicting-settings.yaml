feed:
  prefix_ids: a
---
feed:
  prefix_ids: b
