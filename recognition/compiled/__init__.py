"""How hot loops are compiled, cached and shared between cores."""
