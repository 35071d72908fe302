file: routes.txt
rules:
  - name: example
    then:
      set:
        route_desc: ${__import__('os').system('true')}
