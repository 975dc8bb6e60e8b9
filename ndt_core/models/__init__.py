"""The form that fitted models take, the families that fit them, and the scikit-learn estimators."""
