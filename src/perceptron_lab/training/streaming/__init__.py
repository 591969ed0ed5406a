"""Training on data larger than memory: parse once to a scratch file, then learn from shards."""
