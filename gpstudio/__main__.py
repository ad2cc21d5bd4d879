"""`python -m gpstudio`, and the entry point of the packaged app."""

from gpstudio.cli import main

if __name__ == "__main__":
    main()
