"""The kinds of input, with a module or folder for each."""
