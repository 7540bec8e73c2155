"""Other libraries' tools as ours, a file for each library."""
