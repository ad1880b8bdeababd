"""The options that decide how an archive is read, and the archive that they apply to."""
