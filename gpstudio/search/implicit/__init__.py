"""The search for a law with no target, F(x) = constant, as a sparse sum of terms."""
