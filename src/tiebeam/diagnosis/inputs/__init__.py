"""From the user's tables to the rows, classes and folds of a fit."""
