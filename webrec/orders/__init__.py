"""Orders: lists of parts and quantities, checked against photos."""
