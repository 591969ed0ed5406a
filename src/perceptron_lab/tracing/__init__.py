"""The rule run one step at a time, in exact numbers, and shown as a textbook would."""
