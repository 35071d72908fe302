feed:
  allow: [blank-required]
