"""What is asked of a table: the saved recipe, target lines, the kinds of task, and the rows that they give."""
