"""Renders a PlotSpec on screen with QPainter and pyqtgraph's symbols and paths. Independent of PCA."""
