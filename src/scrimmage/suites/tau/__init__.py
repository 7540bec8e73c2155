"""tau-bench: customer service in retail and airline, scored by the state the database is left in."""
