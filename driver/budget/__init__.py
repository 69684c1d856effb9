"""`--max-flash` and `--max-stack`: the forms of a scheme, their prices, and the choice."""
