"""Class lists: reading them, previewing an import and carrying it out."""
