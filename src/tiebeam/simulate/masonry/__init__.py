"""Nonlinear finite element analysis of masonry walls, brick by brick."""
