"""Background work. The job table is the truth; a message only tells a worker to look at a row."""
