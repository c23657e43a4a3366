"""`top`: keeps and repeats the records with the highest scores."""
