"""OpenFOAM cases: sharing them among ranks, reading their conditions, writing into them."""
