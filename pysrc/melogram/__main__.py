"""`python -m melogram`."""

from melogram.cli import main

if __name__ == "__main__":
    main()
