"""Training the ensemble, and running it on NumPy."""
