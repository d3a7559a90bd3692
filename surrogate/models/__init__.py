"""What steady and transient models have in common: predictions, the model file and devices."""
