"""Results for people: figures, the terminal summary, and files of coordinates."""
