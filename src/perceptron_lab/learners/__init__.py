"""The perceptron, the kernel perceptron and the MLP, as `training.driver` runs them."""
