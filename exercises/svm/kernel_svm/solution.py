from reference_impl import decision_function, fit_kernel_svm

__all__ = ["decision_function", "fit_kernel_svm"]
