from reference_impl import fit_sigmoid, out_of_fold_scores, probability

__all__ = ["fit_sigmoid", "out_of_fold_scores", "probability"]
