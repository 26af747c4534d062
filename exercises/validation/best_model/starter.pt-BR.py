import numpy as np


# %%
def best_model(X, y):
    """Escolhe um modelo por validação cruzada e o treina com X e y.

    X tem formato (n, d), e y contém 0 e 1. Devolve (model, estimate).
    model.predict(X_new) dá os rótulos, e estimate é a acurácia que você espera deles.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador. O corretor a ignora e usa outras tabelas.
    from sklearn.datasets import make_moons

    X, y = make_moons(1300, noise=0.25, random_state=0)
    X = X * [1000, 0.01]
    model, estimate = best_model(X[:300], 1.0 * y[:300])
    accuracy = np.mean(model.predict(X[300:]) == y[300:])
    print(f"estimativa {estimate:.3f}, acurácia em exemplos novos {accuracy:.3f}")
