"""The door for passes."""
