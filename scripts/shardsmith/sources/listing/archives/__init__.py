"""Tar and zip archives, read as folders. A member is a `Remote`, and is never written under its own name."""
