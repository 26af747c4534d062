import pandas as pd


def best_split(X, y):
    melhor, resposta = float("inf"), None
    for coluna in range(X.shape[1]):
        # contagens acumuladas por valor
        tabela = pd.Series(y).groupby(X[:, coluna]).agg(["size", "sum"]).cumsum()
        valores = tabela.index
        for i in range(len(tabela) - 1):
            ne, ue = tabela.iloc[i]
            nd, ud = len(y) - ne, y.sum() - ue
            impureza = ue * (ne - ue) / ne + ud * (nd - ud) / nd
            if impureza <= melhor:
                melhor, resposta = impureza, (coluna, (valores[i] + valores[i + 1]) / 2)
    return resposta
