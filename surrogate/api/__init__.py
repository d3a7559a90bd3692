"""The table of architectures, and the three ways to get a model: train, load and import."""
