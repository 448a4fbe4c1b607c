"""What a face adds to the outline's verdict: it confirms, refuses, chooses among twins, or finds the part itself."""
