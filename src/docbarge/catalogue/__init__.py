"""The catalogue: a record folder's rows in an SQLite file on this machine. It is only a cache."""
