"""Reading and storing users' tables."""
