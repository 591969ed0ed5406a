"""From data to a trained model: the driver, `train`, `solve`, and data on disk or on a cluster."""
