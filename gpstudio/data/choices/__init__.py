"""The parts of a recipe that say what is sought, and how it is scored and tested."""
