"""Reading tables: file -> ReadPlan -> ParsedTable -> Table."""
