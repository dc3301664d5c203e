"""Arguments in, tables or JSON out."""
