"""A compiler for proved number-theoretic-transform assembly."""
