"""DXF and SVG files to parts: strokes, their roles, closed loops, nesting, strays."""
