"""What a browser shows: the search page, and the report of a comparison."""

DEFAULT_PORT = 8470
