"""scikit-learn classes over `training`."""
