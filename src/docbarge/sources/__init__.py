"""Where an archive's files come from: listing them, and opening them."""
