"""What a fit and a diagnosis give back."""
