"""Frame sources, and one reader and writer for each file format."""
