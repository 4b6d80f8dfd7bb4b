"""One small network a frequency line, trained as a chain along the lines."""
