"""From chunks to moments: each column's role, kind and levels. Input is checked here."""
