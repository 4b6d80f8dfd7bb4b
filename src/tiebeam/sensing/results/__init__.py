"""A prediction, and what engineers read off it."""
