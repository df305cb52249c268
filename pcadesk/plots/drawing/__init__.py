"""The marks of a plot, and the drawing code that the canvas and the figure renderer share. Independent of PCA."""
