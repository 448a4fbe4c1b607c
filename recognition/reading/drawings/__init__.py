"""DXF, SVG and PDF files to parts: strokes, their roles, closed loops, nesting, strays."""
