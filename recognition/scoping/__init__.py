"""Narrowing a search: to a region, a range of angles and a number of finds."""
