"""Generated parts and scenes with exactly known poses, for the demo, tests, benchmarks and fitting."""
