"""Reading a data set for training: by number, as a shuffled stream, and as token windows."""
