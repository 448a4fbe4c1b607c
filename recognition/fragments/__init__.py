"""webrec's own method: an index of curve fragments and of pairs of closed curves."""
