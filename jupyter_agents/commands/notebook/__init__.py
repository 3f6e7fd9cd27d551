"""What only the magics need. The command line imports none of it, and so not IPython."""
