"""The playground: one front end over one function from settings to a result."""
