"""Detection of data that would give a wrong fit: misparsed frames, text and summary rows."""
