"""The default method: it estimates the shift and the target's class shares together."""
