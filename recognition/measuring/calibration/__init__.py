"""Where a scale comes from: printed markers, and cameras that were calibrated with them."""
