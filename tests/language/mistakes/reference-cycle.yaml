feed:
  references:
    depots.txt: {bay: bays.bay_id}
    bays.txt: {depot: depots.depot_id}
