"""What a config asks for, as jobs. Planning reads sizes and times, and writes nothing."""
