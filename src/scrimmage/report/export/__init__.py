"""A folder's episodes and charts, in formats that other programs read."""
