"""One module for each verb: it parses, makes one library call, and prints."""
