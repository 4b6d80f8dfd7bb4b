"""The walls of the panel-to-facade case study, as TOML files."""
