"""Extravasation severity, after Perrin et al., EJNMMI Physics 2022, doi:10.1186/s40658-022-00488-6."""
