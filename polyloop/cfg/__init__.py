"""Control-flow graphs: natural loops, their forms, rotation, the exit hub and structuring."""
