"""Where the scale of a scene comes from, and how thick and how exact the parts are."""
