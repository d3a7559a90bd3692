"""A table with a row a case, as a spreadsheet or a person saves it. Rank-local."""

from adapters.table.conditions import conditions_from_table

__all__ = ["conditions_from_table"]
