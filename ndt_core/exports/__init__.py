"""Models as files and as SQL, and files of rows scored by them."""
