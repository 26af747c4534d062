"""The subcommands of `margem`, one module each."""
