"""Map a function over the chunks of a table and merge the results."""
