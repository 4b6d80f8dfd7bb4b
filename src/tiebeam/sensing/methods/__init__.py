"""One file a way of predicting spectra; `table` names them."""
