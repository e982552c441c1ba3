"""Quantitative PET analyses. The documented functions are in `petquant.api`."""

__version__ = "0.3.0"
