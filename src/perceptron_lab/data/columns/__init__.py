"""From a table to features: `plan` decides what each column is, `encoding` makes the numbers."""
