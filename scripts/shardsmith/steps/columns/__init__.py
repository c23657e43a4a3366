"""The step that gives the ids their columns, for whole documents or in rows of one length."""
