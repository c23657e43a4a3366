"""The step `extract`, which takes the main text out of HTML."""
