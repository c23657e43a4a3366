"""`filters`: the stages that drop documents for their quality, length or language."""
