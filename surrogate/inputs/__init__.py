"""What a network is told about a case, how that is scaled, and the range that training covered."""
