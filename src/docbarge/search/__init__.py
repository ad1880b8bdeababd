"""Read-only operations on an index: searching, browsing, status and comparison."""
