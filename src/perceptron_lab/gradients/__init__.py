"""Backpropagation and its optimisers, in NumPy that Numba can also compile."""
