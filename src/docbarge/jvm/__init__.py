"""Finding and running Java, and downloading pinned Maven artifacts."""
