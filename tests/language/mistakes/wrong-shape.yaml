file: routes.txt
rules: {name: example}
