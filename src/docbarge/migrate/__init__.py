"""What earlier releases stored, and how it is brought to the current format."""
