"""The Publisher: releases rendered topics on their lanes, each once."""
