"""The default method: compiled genetic programming over sums of products. Its genomes never leave this package."""
