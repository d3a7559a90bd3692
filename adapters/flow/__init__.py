"""Finite-volume sums over an OpenFOAM case's faces: fluxes, forces, and fields that fit."""
