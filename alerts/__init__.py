"""Finding what needs a person, wording it and delivering it."""
