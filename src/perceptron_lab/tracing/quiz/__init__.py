"""Exercises to work by hand, and the marking of a table worked by hand."""
