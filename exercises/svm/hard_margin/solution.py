from reference_impl import fit_hard_margin

__all__ = ["fit_hard_margin"]
