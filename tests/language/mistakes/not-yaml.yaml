file: routes.txt
rules:
  - name: example
	then: delete
