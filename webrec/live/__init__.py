"""The Live page, and the pages and endpoints of tallies."""
