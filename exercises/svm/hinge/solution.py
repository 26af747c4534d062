from reference_impl import fit_hinge

__all__ = ["fit_hinge"]
