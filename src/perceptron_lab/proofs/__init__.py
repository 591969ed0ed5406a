"""Whether a line separates the classes. Floats propose; exact arithmetic decides."""
