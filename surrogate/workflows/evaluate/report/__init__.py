"""Results for people: tables, pictures and the page that `evaluate` writes."""
