"""`listener`: a model of melodic expectation that finds the key as it listens."""
