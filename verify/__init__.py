"""Builds, emulates and proves generated files, sharing no arithmetic with the generator."""
