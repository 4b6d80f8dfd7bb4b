"""The simulated tables of the panel-to-facade case study."""
