"""A table with a row for each case, as a spreadsheet or a person saves it. Rank-local."""
