"""The target line: its field, its completions, what it says about itself, and the ways to build it by clicks."""
