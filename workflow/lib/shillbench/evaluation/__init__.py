"""Fit models on clean and attacked ratings, and measure them."""
