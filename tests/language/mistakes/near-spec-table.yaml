file: stop.txt
add: [{stop_id: a}]
