"""One module for each command, named after it and holding its `command`.

`nttgen --help` imports them all, so each imports the heavy parts inside its function.
"""
