"""What is shown other than a page of hits: a document, the overview, the status, and all hits."""
