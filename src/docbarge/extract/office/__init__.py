"""Word, Excel, PowerPoint, OpenDocument, RTF, EPUB, Outlook messages and their like."""
