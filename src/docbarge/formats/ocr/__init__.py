"""Reading scans with Tesseract."""
