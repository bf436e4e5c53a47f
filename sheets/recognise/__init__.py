"""Recognises what the columns of a sheet that somebody else designed are for."""
