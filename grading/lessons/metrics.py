"""The metrics by which the judge *predicts* can score a model."""

from dataclasses import dataclass
from typing import Literal

from grading.text import Bilingual

MARK_STEP = 0.05  # marks are rounded down to this, since finer ones would give away the score on the graded rows


@dataclass(frozen=True)
class Metric:
    name: Bilingual  # part of an exercise's snapshot, so it is not in the catalogue
    function: str  # in sklearn.metrics
    needs: Literal["labels", "scores", "probabilities", "numbers"]  # of the model
    is_loss: bool = False  # lower is better

    @property
    def is_for_classes(self) -> bool:
        return self.needs != "numbers"


METRICS = {
    "accuracy": Metric(Bilingual("accuracy", "acurácia"), "accuracy_score", "labels"),
    "balanced-accuracy": Metric(
        Bilingual("balanced accuracy", "acurácia balanceada"), "balanced_accuracy_score", "labels"
    ),
    "f1": Metric(Bilingual("F1"), "f1_score", "labels"),
    "mcc": Metric(Bilingual("Matthews correlation", "correlação de Matthews"), "matthews_corrcoef", "labels"),
    "auc": Metric(Bilingual("ROC AUC", "AUC ROC"), "roc_auc_score", "scores"),
    "log-loss": Metric(Bilingual("log loss", "perda logarítmica"), "log_loss", "probabilities", is_loss=True),
    "rmse": Metric(Bilingual("RMSE"), "root_mean_squared_error", "numbers", is_loss=True),
    "mse": Metric(Bilingual("MSE"), "mean_squared_error", "numbers", is_loss=True),
    "mae": Metric(Bilingual("MAE"), "mean_absolute_error", "numbers", is_loss=True),
    "r2": Metric(Bilingual("R²"), "r2_score", "numbers"),
}
