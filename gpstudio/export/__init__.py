"""Models as other programs read them. `formats.FORMATS` lists the ways out."""
