"""Choosing among schedules by their scores."""
