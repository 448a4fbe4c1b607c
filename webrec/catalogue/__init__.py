"""Parts, the files that they come from, and the indexes trained on them."""
