"""Code that looks alike: a lead for staff, never a verdict."""
