"""The scikit-learn estimators. Each fits one family of models, as a study does."""
