# Will this user give this movie four stars or more?
# After the run, `widedeep explain spec.yaml` tells how much each feature matters.
name: movie_ratings
data:
  path: log.csv
  split: {eval: 0.1, time: timestamp}   # The latest tenth judges the model.
label: {column: rating, at_least: 4}
features:
  user_id: categorical
  movie_id: categorical
  genres: {type: list, separator: "|"}
  year: {type: numeric, boundaries: [1980, 2000, 2015]}
crosses:
  - [user_id, genres]
evaluate:
  user: user_id     # Adds GAUC: how well each user's own movies are ranked.
  item: movie_id
  slices: [year]
