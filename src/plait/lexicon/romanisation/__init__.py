"""Informal romanisation: Hindi, Urdu and their neighbours as people type them in Latin letters."""
