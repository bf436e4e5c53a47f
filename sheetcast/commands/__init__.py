"""What each command does and prints. Each returns its exit code."""
