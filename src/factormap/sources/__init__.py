"""Any table as chunks of rows, and a fold over them on threads or on Spark."""
