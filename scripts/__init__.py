"""Tools for developing docbarge."""
