"""The perceptron, the kernel perceptron and the MLP, with the data and settings that they take."""
