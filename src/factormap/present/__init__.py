"""Results for people: figures, the report, the workbook, summaries and files of coordinates."""
