"""TFX components: thin adapters from artifacts to the domain packages.

Each takes `spec`, the JSON of the sections that it reads, and `package`, a digest of this package's code.
Both are execution properties, so ML Metadata's cache misses when either changes.
"""
