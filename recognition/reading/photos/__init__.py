"""Parts in photos: learn the ground, flood it from the frame, leave out shadows, and snap the rest to its edges."""
