"""Failed sensors: finding them, and classifying a row without them."""
