"""The update rules and stopping reasons, in plain Python."""
