file: routes.txt
rules:
  - name: example
    then:
      set:
        route_desc: ${extract(route_id, route_desc)}
