"""From a conversation to its text, to the stretches of it that are trained, and to the tokens that those are."""
