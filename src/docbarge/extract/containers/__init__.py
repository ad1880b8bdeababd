"""Files that hold other files: archives, compressed files, mail and mailboxes."""
