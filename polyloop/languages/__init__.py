"""The languages that are read, each behind `Language`."""
