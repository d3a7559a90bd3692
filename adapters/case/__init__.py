"""What every kind of case offers, whichever files it comes from."""
