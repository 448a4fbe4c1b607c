"""How faces are described and compared: gradient fields, templates, signatures and keypoints."""
