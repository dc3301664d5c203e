"""What dependences allow."""
