"""Built-in data sets, file readers, and the step from columns to features."""
