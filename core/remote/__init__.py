"""HTTP sessions and Google sign-in."""
