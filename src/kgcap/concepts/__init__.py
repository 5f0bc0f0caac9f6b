"""CAT's concepts: labels from captions, and predicted ones as regions."""
