"""The stored formats: records, documents, their fields, sections, permissions and dates."""
