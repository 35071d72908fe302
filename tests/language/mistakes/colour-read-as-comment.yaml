file: routes.txt
rules:
  - name: example
    then:
      set:
        route_color: #FF0000
