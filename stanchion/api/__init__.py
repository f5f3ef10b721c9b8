"""FastAPI routes, one file a resource."""
