"""Portable C99, from the same loop nests as the assembly. It is tested, not proved."""
