"""Lanes to TikTok, Instagram, Facebook, X and LinkedIn: through a relay, or straight to Instagram."""
