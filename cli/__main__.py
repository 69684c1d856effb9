"""`python -m nttgen`."""

from nttgen.main import main

main()
