"""The methods. Each is a metric on the columns, plus the tables that are its own."""
