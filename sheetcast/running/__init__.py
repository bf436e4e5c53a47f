"""The passes as they run unattended: each with its alerts, and the loop that starts them."""
