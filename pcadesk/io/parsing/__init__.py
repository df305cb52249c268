"""Grid + ReadPlan -> Table. Saved files require these modules to be deterministic and to use no heuristics."""
