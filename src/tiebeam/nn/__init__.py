"""The small networks and their training steps."""
