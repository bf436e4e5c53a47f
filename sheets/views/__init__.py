"""Our own tabs. Each is a pure function that gives a grid."""
