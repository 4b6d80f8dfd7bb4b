"""What stays right under loads that the history never had: the structure's linearity."""
