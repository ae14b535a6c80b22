"""What a run shows: tables on the terminal, and one HTML page that needs no other file."""
