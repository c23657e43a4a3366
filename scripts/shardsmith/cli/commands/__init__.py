"""A module per command, with a function `main(parser, arguments)` that says whether all went well."""
