"""PDF: PDFium reads it, and pdfminer.six steps in where PDFium fails."""
