"""Tables, and columns that carry an index or missing values beside their numbers."""
