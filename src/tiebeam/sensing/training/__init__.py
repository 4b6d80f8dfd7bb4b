"""What a fit learns from: the history, its channels' roles, and its folds."""
