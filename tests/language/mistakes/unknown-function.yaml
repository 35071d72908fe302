file: routes.txt
rules:
  - name: example
    then:
      set:
        route_desc: ${uper(route_id)}
