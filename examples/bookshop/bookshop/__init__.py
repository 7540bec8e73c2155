"""A bookshop's support desk, whose tools act for one customer on a SQLite database."""
