file: routes.txt
rules:
  - name: example
    when:
      <<: {route_id: u1}
    then: delete
