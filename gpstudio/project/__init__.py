"""A user's work: the table, its preparation, the settings and every run. It is saved as one `.gpstudio` file."""

SUFFIX = ".gpstudio"
