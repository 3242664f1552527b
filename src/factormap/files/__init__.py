"""Files as tables, read in chunks. `reader` picks the format."""
