"""Caption metrics, on text alone. Training and scoring both use them."""
