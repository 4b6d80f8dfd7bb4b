"""A cylindrical shell under sound and shakers, as a source of spectra and time records."""
