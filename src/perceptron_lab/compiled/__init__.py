"""The rules compiled for dense and sparse rows."""
