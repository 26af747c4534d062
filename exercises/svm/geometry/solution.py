from reference_impl import margin_width, primal_objective, signed_distance, slacks

__all__ = ["margin_width", "primal_objective", "signed_distance", "slacks"]
