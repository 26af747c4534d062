"""The processes that `margem serve` starts and watches."""
