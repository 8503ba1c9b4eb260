"""The family of compressors: `slg` and its baselines."""
