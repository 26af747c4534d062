import numpy as np


# %%
def gradients(X, y, W1, b1, w2, b2):
    """Devolva (dW1, db1, dw2, db2), para a entropia cruzada média de σ(tanh(X W1 + b1) · w2 + b2).

    X tem formato (n, d); W1, (d, h); b1 e w2, (h,). b2 é um número, e y contém 0 e 1.
    Cada gradiente tem o formato do seu parâmetro.
    """
    raise NotImplementedError


# %%
if __name__ == "__main__":
    # Uma demonstração para o seu computador, que o corretor ignora: com os gradientes certos, a rede aprende o XOR.
    rng = np.random.default_rng(0)
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 1, 1, 0])
    W1, b1, w2, b2 = rng.normal(size=(2, 5)), np.zeros(5), rng.normal(size=5), 0.0
    for _ in range(2000):
        dW1, db1, dw2, db2 = gradients(X, y, W1, b1, w2, b2)
        W1, b1, w2, b2 = W1 - 0.5 * dW1, b1 - 0.5 * db1, w2 - 0.5 * dw2, b2 - 0.5 * db2
    print("Probabilidades:", np.round(1 / (1 + np.exp(-(np.tanh(X @ W1 + b1) @ w2 + b2))), 3))
