"""Whether a folder's headers say what its manifest does, in every build."""
