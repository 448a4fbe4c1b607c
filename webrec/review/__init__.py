"""What people make of the results: verdicts, comments and sign-off, and the parts that then stand in a scene."""
