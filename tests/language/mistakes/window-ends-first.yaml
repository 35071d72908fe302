feed:
  dates: {from: 2027-02-01, to: 2027-01-01}
