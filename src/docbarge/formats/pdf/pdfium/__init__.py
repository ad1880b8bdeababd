"""The PDFium engine. It uses the C API directly, which costs less per page than the wrapper classes."""
