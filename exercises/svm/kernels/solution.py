from reference_impl import is_mercer, linear_kernel, polynomial_kernel, rbf_features, rbf_kernel

__all__ = ["is_mercer", "linear_kernel", "polynomial_kernel", "rbf_features", "rbf_kernel"]
