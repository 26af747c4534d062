from reference_impl import fit_soft_margin

__all__ = ["fit_soft_margin"]
