"""The search: its settings, methods, front, recommendation and run loop."""
