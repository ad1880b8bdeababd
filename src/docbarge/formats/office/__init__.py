"""Word, Excel, PowerPoint, OpenDocument, RTF, EPUB and similar documents, read by Apache Tika."""
