"""Reading files, globs and folders a piece at a time, with the ordinary readers."""
