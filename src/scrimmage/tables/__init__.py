"""One reader for tables, in any format and as people really save them."""
