"""Operations that combine extraction, indexing and the choice of a server."""
