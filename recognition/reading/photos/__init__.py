"""Parts in photos: learn the ground, flood it from the frame, and snap what is left to its edges."""
