"""HTTP sessions and their deadlines, the client for services with a key, and Google's sign-in."""
