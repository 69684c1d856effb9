"""From a ring and a contract to scheduled instructions. Names no instruction itself."""
