"""Per instruction set: how to multiply, reduce, load, store and loop."""
