"""The judges that an author picks for a function, one in each module, and what they share."""
