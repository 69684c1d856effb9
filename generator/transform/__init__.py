"""The transform as mathematics, its passes, and the search for the best plan."""
