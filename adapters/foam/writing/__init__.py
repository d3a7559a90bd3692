"""Writing fields into a case, so that its files end up all old or all new."""
