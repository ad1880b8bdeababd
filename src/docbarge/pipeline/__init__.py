"""Work that spans the stages."""
