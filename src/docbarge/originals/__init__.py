"""Opening the original file of an indexed document, and unpacking or drawing parts of it."""
