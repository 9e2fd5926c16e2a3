"""One module per command: its function of the same name is the command. Heavy imports stay inside the function."""
