"""What each command does and prints. A function with the name of a command returns its exit code."""
