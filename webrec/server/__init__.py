"""What a serving process needs beside Django."""
