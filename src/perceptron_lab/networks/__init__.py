"""Networks of units: set by hand, built from logic, or trained."""
