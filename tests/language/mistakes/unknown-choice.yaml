file: routes.txt
mode: every
