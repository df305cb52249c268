"""Permutation tests of annotations against the analysed data: PERMANOVA and supplementary variables."""
