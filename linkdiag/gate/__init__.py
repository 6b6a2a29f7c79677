"""Which findings fail a build: settings, ignores and baselines."""
