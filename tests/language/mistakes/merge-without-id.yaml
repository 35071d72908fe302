file: transfers.txt
rules:
  - name: example
    then: {merge_into: a}
