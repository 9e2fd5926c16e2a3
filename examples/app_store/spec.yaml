# The case of the Wide & Deep paper: will this user install the app that is shown?
# After the run, `widedeep explain spec.yaml` lists the pairs that the wide tower has memorised.
name: app_store
data:
  path: log.csv
label: install
features:
  shown: categorical
  # An app has one embedding, whether it is installed or shown.
  installed: {type: list, separator: "|", share: shown}
  device: categorical
crosses:
  # A weight for each pair of an installed app and the shown one: "has maps_3, is shown travel_7".
  - [installed, shown]
evaluate:
  item: shown
