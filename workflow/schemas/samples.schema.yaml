$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  A row of the sample sheet. Paths are relative to the sheet. A column named after a config key
  overrides it for that row, a blank cell overrides nothing, and other columns are ignored.
type: object
required: [input]
properties:
  sample:
    description: The sample's name, which also names its folder. By default, from the input's.
    type: string
  input:
    description: An alignment, a distance matrix or a table of points.
    type: string
    format: path
  model:
    description: The substitution model.
    type: string
  outgroup:
    description: The taxon on which the phylogeny is rooted, or several with commas between.
    type: [string, array]
  reference:
    description: A tree to compare every method's with.
    type: string
    format: path
  metadata:
    description: A table whose first column names taxa, for colouring the phylogeny.
    type: string
    format: path
  mask:
    description: A BED file of sites to leave out.
    type: string
    format: path
  group:
    description: Samples with the same group also give one combined tree.
    type: string
