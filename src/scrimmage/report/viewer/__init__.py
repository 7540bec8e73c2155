"""`scrimmage view`: a page over a folder's episodes. Python reads the log, and `static/` only draws."""
