"""The decompositions, with rotation and component retention."""
