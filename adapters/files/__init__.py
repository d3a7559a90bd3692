"""Small files: output that is replaced only once it is complete, journals, and tables."""

from adapters.files.journal import Journal
from adapters.files.names import case_name, distinct_names, is_openfoam_case
from adapters.files.output import (
    check_writable,
    digest,
    draft_beside,
    remove_if_empty,
    replace_file,
    write_csv,
)
