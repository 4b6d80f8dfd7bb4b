"""Virtual sensing: spectra at points without sensors."""
