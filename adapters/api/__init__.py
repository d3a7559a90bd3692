"""The entry points that serve any kind of case: opening one, and spreading many over ranks."""
