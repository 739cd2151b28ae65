"""Readers of the formats that people correct, one to a module."""
