"""Examples to start from. `python -m eairl.examples NAME` copies one into the working folder."""
