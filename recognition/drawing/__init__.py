"""Outlines and edges in the forms that pages and exports show."""
