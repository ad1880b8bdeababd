"""Finding where a query matches in a document, and making a hit's snippet."""
