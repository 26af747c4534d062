import numpy as np


class KernelSVC:
    def __init__(self, C=1.0, n_sweeps=300):
        self.C, self.n_sweeps = C, n_sweeps

    def _segment(self, a1, a2, same):
        if same:
            low = max(0.0, a1 + a2 - self.C)
            high = min(self.C, a1 + a2)
        else:
            low = max(0.0, a2 - a1)
            high = min(self.C, self.C + a1 - a2)
        return low, high

    def fit(self, K, y):
        n = y.shape[0]
        self.dual_ = np.zeros(n)
        err = -1.0 * y
        for _ in range(self.n_sweeps):
            for one, two in zip(np.random.permutation(n), np.random.permutation(n)):
                eta = K[one, one] + K[two, two] - 2.0 * K[one, two]
                a1, a2 = self.dual_[one], self.dual_[two]
                low, high = self._segment(a1, a2, y[one] == y[two])
                if eta < 1e-12 or low >= high:
                    continue
                new2 = min(max(a2 + y[two] * (err[one] - err[two]) / eta, low), high)
                if new2 != a2:
                    self.dual_[two] = new2
                    self.dual_[one] = a1 + y[one] * y[two] * (a2 - new2)
                    err += y[two] * (new2 - a2) * (K[two] - K[one])
        self.intercept_ = np.sort(-err)[(y > 0).sum()]
        return self


def fit_kernel_svm(K, y, C):
    clf = KernelSVC(C).fit(K, y)
    return clf.dual_, clf.intercept_


def decision_function(K_new, y, alpha, b):
    return K_new @ (alpha * y) + b
