"""From loops on virtual registers to scheduled, allocated and priced functions."""
