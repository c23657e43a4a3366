"""Files that are not on a disk of this machine."""
