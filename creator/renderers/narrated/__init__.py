"""Makes a narrated video of a topic: a script, a voice, a picture for each scene, captions and music."""
