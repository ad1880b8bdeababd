"""Java, and pinned Maven artifacts."""
