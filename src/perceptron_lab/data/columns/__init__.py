"""From a table to features: `schema` decides what each column is, `encoder` makes the numbers."""
