"""From a study, its rows and the analyst's choices to the candidates and the model to take."""
