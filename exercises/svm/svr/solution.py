from reference_impl import epsilon_loss, fit_svr

__all__ = ["epsilon_loss", "fit_svr"]
