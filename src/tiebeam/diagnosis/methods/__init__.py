"""The methods. Each says how to move the source toward the target, and what to train on."""
