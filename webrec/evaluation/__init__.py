"""How well an index and a method do, on the scenes that the team has signed off or on generated ones."""
