"""The model file of both jobs: its archive, its codec and its migration."""
