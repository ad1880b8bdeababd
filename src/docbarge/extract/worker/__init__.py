"""What a worker process does: it reads one file at a time, and makes its records."""
