"""Whether repeated interchange settles."""
