"""Questions asked of the whole catalogue: sweep, solve, assess and plan."""
