"""What the exercises' checks share."""
