"""Formulas in the autograd and the compiler of PyTorch, imported only once a user has that."""
