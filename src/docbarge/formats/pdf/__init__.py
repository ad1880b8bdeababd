"""Reads PDFs with PDFium, and falls back to pdfminer.six where PDFium fails."""
