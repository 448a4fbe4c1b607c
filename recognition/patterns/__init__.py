"""Find patterns: crops that have no outline, and are known by all that they show."""
