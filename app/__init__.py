"""The web application and the `margem` command. Every module here is internal."""
