"""Learning from solved cases."""
