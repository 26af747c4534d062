"""Support vector machines from scratch, in NumPy. The names below are public; the modules are internal.

Labels are −1.0 and +1.0, the score is f = w·x + b, and multipliers have one entry a row, never multiplied by y.
"""

from reference_impl.data import load_data
from reference_impl.geometry import margin_width, primal_objective, signed_distance, slacks
from reference_impl.kernels import is_mercer, linear_kernel, polynomial_kernel, rbf_features, rbf_kernel
from reference_impl.losses import epsilon_loss, hinge_loss, logistic_loss
from reference_impl.platt import fit_sigmoid, out_of_fold_scores, probability
from reference_impl.svm import decision_function, fit_hard_margin, fit_hinge, fit_kernel_svm, fit_soft_margin
from reference_impl.svr import fit_svr

__all__ = [
    "decision_function",
    "epsilon_loss",
    "fit_hard_margin",
    "fit_hinge",
    "fit_kernel_svm",
    "fit_sigmoid",
    "fit_soft_margin",
    "fit_svr",
    "hinge_loss",
    "is_mercer",
    "linear_kernel",
    "load_data",
    "logistic_loss",
    "margin_width",
    "out_of_fold_scores",
    "polynomial_kernel",
    "primal_objective",
    "probability",
    "rbf_features",
    "rbf_kernel",
    "signed_distance",
    "slacks",
]
