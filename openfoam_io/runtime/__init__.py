"""What every layer needs: errors, messages, locks, and caches of kernels and parsed files."""
