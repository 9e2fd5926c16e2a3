# Does a person earn over $50,000 a year?
# Data, as published: Barry Becker and Ronny Kohavi, Adult, UCI Machine Learning Repository, 1996,
# doi:10.24432/C5XW20, under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).
name: census
data:
  train: adult.data.gz
  eval: adult.test.gz
  columns: [age, workclass, fnlwgt, education, education_num, marital_status, occupation, relationship,
            race, sex, capital_gain, capital_loss, hours_per_week, native_country, income]
  skip_lines: {eval: 1}
  missing: ["?"]
label: {column: income, positive: [">50K", ">50K."]}
features:
  workclass: categorical
  education: categorical
  marital_status: categorical
  occupation: categorical
  relationship: categorical
  race: categorical
  sex: categorical
  native_country: categorical
  age: numeric
  education_num: numeric
  capital_gain: numeric
  capital_loss: numeric
  hours_per_week: numeric
crosses:
  - [education, occupation]
  - [relationship, occupation]
evaluate:
  slices: [sex, race]
  gate: {min_auc: 0.9}
