"""Running an installation: its status, backups and restores."""
