"""The sections of the config, a module for each feature."""
