"""Tables as people save them, and their meaning as spectra, time records or observations."""
