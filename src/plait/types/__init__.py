"""The plain types that all of plait shares. They import nothing else of plait's."""
