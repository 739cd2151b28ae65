"""Published models: download them, read their weights, and keep them converted."""
