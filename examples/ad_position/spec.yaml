# Ads at the top are clicked more, whatever they are. A model that ignores this learns to
# favour the ads that used to be shown there.
name: ad_position
data:
  path: log.csv
label: click
features:
  ad_id: categorical
  device: categorical
  # Training learns what each position adds. Serving scores every ad as if it were first,
  # so a request holds no position.
  position: {type: position, serve_as: 1}
evaluate:
  item: ad_id
  slices: [position, device]
