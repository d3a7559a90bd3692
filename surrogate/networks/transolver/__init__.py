"""Transolver++ and Transolver, for steady flows."""
