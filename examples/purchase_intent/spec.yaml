# How will this visit to a shop end? The model gives three probabilities, in the order of `classes`.
name: purchase_intent
data:
  path: log.csv
label: {column: outcome, classes: [browse, cart, buy]}
features:
  source: categorical
  device: categorical
  pages: numeric
  minutes: {type: numeric, scale: log}
  days_since_order: numeric   # Empty for a new customer, which is a signal of its own.
crosses:
  - [source, device]
evaluate:
  slices: [source, device]
