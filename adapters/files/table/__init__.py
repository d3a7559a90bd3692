"""A table with a row for each case, as a spreadsheet or a person saves it. Rank-local."""

from adapters.files.table.cells import is_case_column, is_counter
from adapters.files.table.conditions import conditions_from_table
from adapters.files.table.reading import read_table
from adapters.files.table.rows import first_summary
