"""Instructions, register files, ABIs and timings, as data."""
