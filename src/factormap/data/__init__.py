"""From any table to typed, coded batches. This is the one place where input is checked."""
