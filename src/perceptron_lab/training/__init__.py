"""Fitting, predicting and saving, shared by the estimators and the command line."""
