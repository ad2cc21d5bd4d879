"""From a file to the numbers that a search works on.

`reading` gives a `table`. A `recipe` of `steps` and `choices` says what to make of it, and `changes` and `lines` edit
the recipe. `preparing` follows it to give a `dataset`, and `new_rows` follows it again for a prediction.
"""
