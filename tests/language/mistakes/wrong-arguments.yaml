file: routes.txt
rules:
  - name: example
    then:
      set:
        route_desc: ${substring(route_id)}
