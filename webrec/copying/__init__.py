"""Objects in photos, copied as DXF drawings."""
