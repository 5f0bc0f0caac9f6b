"""TextKG (Gu et al., CVPR 2023)."""
