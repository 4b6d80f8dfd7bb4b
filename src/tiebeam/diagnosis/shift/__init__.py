"""Estimating how the target differs from the source, and its class shares, without labels."""
