"""`python -m gpstudio`."""

from gpstudio.cli import main

if __name__ == "__main__":
    main()
