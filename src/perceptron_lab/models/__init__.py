"""Trained models: what each kind predicts, and the file that holds one."""
