"""What z3 establishes: the bounds of a reduction alone, and of each sequence in a kernel."""
