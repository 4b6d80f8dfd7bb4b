"""What all figures share: axes, colours, thinning and SVG."""
