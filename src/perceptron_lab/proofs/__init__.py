"""Whether a line separates the classes. Floats propose; exact arithmetic or a bound proves."""
