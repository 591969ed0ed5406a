"""The `perceptron` command, one file a subcommand."""
