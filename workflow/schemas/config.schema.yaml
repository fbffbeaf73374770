$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  The workflow's settings. The names of methods and models are checked against the package's own
  lists. All but the first seven keys can also be columns of the sample sheet.
type: object
additionalProperties: false
required: [samples]
properties:
  samples:
    description: The path of a sample sheet, or its rows as a list.
    type: [string, array]
    format: path
    minItems: 1
    items: {type: object}
  output:
    description: >-
      The result folder under plain `snakemake`: letters, digits and `._-/` only.
      `treefit run` takes it from `-o`.
    type: string
    pattern: ^[\w./][\w./-]*$
    default: results
  generated_inputs:
    description: Other rules make the inputs, so Snakemake tracks them and they need not exist yet.
    type: boolean
    default: false
  consensus:
    description: How a group's trees are combined.
    enum: [median, majority]
    default: median
  job_minutes:
    description: >-
      Work that would take longer on one core is split into jobs of about this length, and a
      sample that takes less in all counts as small. Results do not depend on it.
    type: number
    exclusiveMinimum: 0
    default: 30
  most_parts:
    description: The most jobs that one step is split into.
    type: integer
    minimum: 1
    default: 64
  batch_samples:
    description: >-
      In a run of more samples than this, each small one does all its steps in one process, which
      is quicker. `treefit run` makes it 0 on a cluster. Results do not depend on it.
    type: integer
    minimum: 0
    default: 8

  points:
    description: The input is a table of points. A `.npy` file implies it.
    type: boolean
    default: false
  format:
    description: The input's format, where it should not be recognised from the content.
    type: string
  alphabet:
    description: The alignment's alphabet, where it should not be recognised from the content.
    enum: [dna, protein]
  model:
    description: The substitution model. By default it is chosen to suit the alignment.
    type: string
  gamma_shape:
    description: The shape of the gamma distribution of rates over sites.
    type: number
    exclusiveMinimum: 0
  deletion:
    description: Whether a gap or an ambiguity drops its site for that pair or for all.
    enum: [pairwise, complete]
  min_overlap:
    description: A pair that shares fewer sites is undefined.
    type: integer
    minimum: 1
  constant_sites:
    description: Constant sites that the alignment leaves out, as a total or as counts of A, C, G, T.
    type: array
    items: {type: integer, minimum: 0}
  mask:
    description: A BED file of sites to leave out.
    type: string
    format: path

  methods:
    description: >-
      The methods to compare. By default, all that suit the sample's kind and size. A listed one
      runs however long it takes, unless the sample is past its limit.
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: string}
  shape:
    description: The shape of the best fit and the bound. Points imply `ultrametric`.
    enum: [tree, ultrametric]
  norm:
    description: The p of the lp error, from 1 to `inf`.
    type: number
    minimum: 1
    default: 1
  polish:
    description: What is done to each method's tree to make METHOD.polished.nwk.
    enum: [none, lengths, full]
    default: lengths
  effort:
    description: The budget of the searches and the bound, and of the choice of methods.
    enum: [quick, normal, thorough]
    default: normal
  seed:
    description: The seed of every random choice.
    type: integer
    minimum: 0
    default: 0
  bound:
    description: Whether to prove a lower bound.
    type: boolean
    default: true
  weights:
    description: Pair weights, as a matrix file or a power of 1/D such as `1/D^2`.
    type: string
  limits:
    description: A table of lower and upper limits on pairs' path lengths.
    type: string
    format: path
  solver:
    description: The solver of `lp`, which is `highs`, `first-order` or one that PuLP knows.
    type: string
  levels:
    description: The number of levels in `lp` and `pivot`.
    type: integer
    minimum: 1
  roots:
    description: The roots that `lp`, `pivot` and `fkw` try for an unrooted tree.
    type: integer
    minimum: 1
  gamma:
    description: The stretch of the spanner in `euclidean`.
    type: number
    minimum: 1
  cut_weights:
    description: The cut weights of `euclidean`.
    enum: [tight, paper]

  phylogeny:
    description: >-
      The method whose tree gets a root and support. By default `robust`, or `best` for
      ultrametrics.
    type: string
  bootstrap:
    description: >-
      Replicates for support. By default 100 for an alignment that is small enough, otherwise 0.
    type: integer
    minimum: 0
  transfer:
    description: Give transfer support instead of Felsenstein's.
    type: boolean
    default: false
  outgroup:
    description: The taxon or taxa on which the phylogeny is rooted.
    type: [string, array]
    items: {type: string}
  midpoint:
    description: Root the phylogeny at its midpoint when there is no outgroup.
    type: boolean
    default: true
  ladderize:
    description: Write the phylogeny with its smaller clades first.
    type: boolean
    default: true

  reference:
    description: A tree to compare every method's with.
    type: string
    format: path
  metadata:
    description: A table whose first column names taxa, for colouring the phylogeny.
    type: string
    format: path
  color_by:
    description: The column of the metadata that gives the colours.
    type: string
  figures:
    description: Also save the report's figures as SVG and PDF.
    type: boolean
    default: true
  group:
    description: Samples with the same group also give one combined tree.
    type: string

  threads:
    description: The most threads that one job asks for. Results do not depend on it.
    type: integer
    minimum: 1
    default: 8
  matrix_taxa:
    description: >-
      An alignment or points with more taxa are fitted without a matrix. By default, as many
      sequences as `memory_gb` allows, and 2,000 points.
    type: integer
    minimum: 0
  memory_gb:
    description: >-
      The most memory that one job is planned to need. A method that needs more is skipped, and a
      sample whose matrix does not fit is fitted without one.
    type: number
    exclusiveMinimum: 0
    default: 16
