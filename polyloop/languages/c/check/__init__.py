"""Reading new C back. Nothing here shares logic with the printer, which it checks."""
