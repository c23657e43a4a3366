"""One process imports the libraries and loads the tokenizer, and the local jobs of a run are forked from it.

Snakemake still starts `job.py` for each job. That hands its job to the server, waits, and ends as the job did. Where
there is no server, it does the job itself, so the server affects nothing but time and memory.
"""
