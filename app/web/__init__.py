"""What every page shares: access, language, assets, errors and headers."""
