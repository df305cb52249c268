"""The plots, each of which builds a PlotSpec from an Analysis without a drawing library."""
