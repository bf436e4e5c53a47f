"""The queue's rules and its one planner. Pure: nothing here does I/O."""
