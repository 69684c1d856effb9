"""Follows a scheme's C from call to call, on ranges in place of values."""
