"""Small files: output that is replaced only once it is complete, journals, and tables."""
